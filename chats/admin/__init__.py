from chats.admin import approvals, pages

__all__ = ["approvals", "pages"]
