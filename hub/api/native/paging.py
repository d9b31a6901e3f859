"""Pages by cursor. A cursor is a place in the order, so new rows shift nothing."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import quote

from django.http import HttpResponse
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param

from hub.api.bodies import PageSize
from hub.api.views import json_response

T = TypeVar("T")
Row = TypeVar("Row")


class Page(BaseModel, Generic[T]):
    results: list[T]
    next: str | None = Field(description="The address of the next page.")


class Paging(BaseModel):
    limit: PageSize = 50
    cursor: Annotated[str, Field(pattern=r"^[0-9]{1,17}(\.[0-9]{1,18})?$")] | None = Field(
        None, description="As in `next`."
    )

    @property
    def place(self) -> int | None:
        return int(self.cursor.partition(".")[0]) if self.cursor else None

    @property
    def tie_breaker(self) -> int:
        return int((self.cursor or "").partition(".")[2] or 0)

    @property
    def count(self) -> int:
        """Return how many rows to read. The extra one shows whether there is another page."""
        return self.limit + 1

    def respond(
        self,
        request: Request,
        rows: Sequence[Row],
        as_json: Callable[[Sequence[Row]], Sequence[Any]],
        cursor_of: Callable[[Any], object] = lambda row: row.pk,
    ) -> HttpResponse:
        shown = rows[: self.limit]
        cursor = cursor_of(shown[-1]) if len(rows) > self.limit else None
        return page_response(request, as_json(shown), cursor)


def page_response(request: Request, results: Sequence[Any], cursor: object) -> HttpResponse:
    """`cursor` is None on the last page."""
    next_url = None
    if cursor is not None:
        # Use the path as it was sent. Django's own has lost the difference between / and %2F.
        path = quote(request.scope["raw_path"], safe="/%")  # type: ignore[attr-defined]
        address = request.build_absolute_uri(f"{path}?{request.META['QUERY_STRING']}")
        next_url = replace_query_param(address, "cursor", str(cursor))
    return json_response({"results": results, "next": next_url})
