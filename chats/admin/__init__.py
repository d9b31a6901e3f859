from chats.admin import pages

__all__ = ["pages"]
