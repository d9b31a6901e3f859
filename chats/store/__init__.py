"""Reading and writing chats, their rounds and what belongs to them."""
