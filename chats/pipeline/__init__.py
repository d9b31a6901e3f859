"""The stages of a turn. `chats.process` calls them in order."""
