"""The history service: the routes of Prompts-Core v2, at the root."""
