"""The protocols. Each parses requests and encodes events, and holds no rule of its own."""
