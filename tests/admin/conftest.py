from tests.admin.shop import handled

__all__ = ["handled"]
