"""Background work that follows a turn."""
