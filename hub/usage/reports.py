"""Totals from the ledger. A row is of one currency, or of calls whose price is unknown."""

import csv
import io
import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Annotated, Any, Literal, Self

from django.utils import timezone
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from hub.usage import money
from hub.usage.totals import SUMS, totals

Group = Literal["day", "agent", "model", "user", "purpose"]
Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(3000, 1, 1))]

_GROUPS = {  # For each group, this maps the report's columns to the ledger's fields.
    "day": {"day": "day"},
    "agent": {"agent": "agent_id"},
    "model": {"vendor": "vendor", "model": "model"},
    "user": {"user": "user__name"},
    "purpose": {"purpose": "purpose"},
}


class Report(BaseModel):
    start: Day = Field(
        default_factory=lambda: timezone.now().date() - timedelta(29),
        description="UTC. By default 30 days are shown.",
    )
    end: Day = Field(default_factory=lambda: timezone.now().date(), description="The last day.")
    group_by: Annotated[
        list[Group], BeforeValidator(lambda text: text.split(",") if text else [])
    ] = Field(["day"], description="Separated by commas.")
    format: Literal["json", "csv"] = "json"

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start > self.end:
            raise ValueError("start is after end")
        return self

    @property
    def columns(self) -> list[str]:
        return [*self._keys, *SUMS]

    @property
    def _keys(self) -> dict[str, str]:
        keys = {name: key for group in self.group_by for name, key in _GROUPS[group].items()}
        return keys | {"currency": "currency"}

    def rows(self, tenant_id: int) -> list[dict[str, Any]]:
        found = totals(tenant_id, self.start, self.end, [*self._keys.values()])
        rows = (dict(zip(self.columns, row, strict=True)) for row in found)
        return [
            row | {"currency": row["currency"] or None, "cost": money.as_text(row["cost"])}
            for row in rows
        ]

    def as_csv(self, rows: Sequence[dict[str, Any]]) -> bytes:
        file = io.StringIO()
        csv.writer(file).writerows([self.columns, *(map(_cell, row, row.values()) for row in rows)])
        # Without the byte order mark, Excel garbles Chinese.
        return file.getvalue().encode("utf-8-sig")


def _cell(column: str, value: Any) -> Any:
    """A spreadsheet would run a name that begins like a formula, and read 007 as 7 or 1-2 as a date."""
    if not isinstance(value, str) or column == "cost":
        return value
    is_safe = re.fullmatch(r"(?!(true|false)$)([^\W\d_].*|[1-9]\d{0,10}|)", value, re.I)
    return value if is_safe else f"'{value}"
