"""Django's MySQL backend, with one round trip less in each transaction."""

from django.db.backends.mysql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def _start_transaction_under_autocommit(self) -> None:
        """Otherwise Django would turn autocommit off before each, and on again after it.

        So never swallow a deadlock inside `atomic`: what followed would commit one by one.
        """
        with self.wrap_database_errors:
            self.connection.query(b"BEGIN")
