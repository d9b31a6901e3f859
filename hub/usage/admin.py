from typing import Any, get_args

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from pydantic import ValidationError
from unfold.admin import ModelAdmin

from hub.base.errors import problems
from hub.tenants.models import DEFAULT_TENANT_ID, Tenant
from hub.usage import money
from hub.usage.budgets import period_of
from hub.usage.models import Limit, UsageEntry
from hub.usage.reports import Group, Report

_ROWS_SHOWN = 500


@admin.register(Limit)
class LimitAdmin(ModelAdmin):
    list_display = ["kind", "tenant", "key", "user", "allowed", "used_so_far"]
    list_filter = ["tenant", "kind"]
    list_select_related = ["tenant", "key", "user"]
    autocomplete_fields = ["user"]

    def allowed(self, limit: Limit) -> str:
        return f"{limit.amount.normalize():f} {limit.currency}"

    def used_so_far(self, limit: Limit) -> Any:
        if not limit.is_budget or limit.period != period_of(limit)[0]:
            return None
        return money.as_text(limit.used) if limit.is_cost else limit.used


@admin.register(UsageEntry)
class UsageAdmin(ModelAdmin):
    """Totals only. The ledger is not edited."""

    def get_urls(self) -> list[Any]:
        return [url for url in super().get_urls() if (url.name or "").endswith("_changelist")]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        query = {name: ",".join(values) for name, values in request.GET.lists() if any(values)}
        tenants = {str(tenant.pk): tenant for tenant in Tenant.objects.order_by("name")}
        tenant = tenants.get(query.get("tenant", "")) or tenants[str(DEFAULT_TENANT_ID)]
        try:
            report = Report.model_validate(query)
        except ValidationError as error:
            self.message_user(request, " ".join(problems(error)[0]), "error")
            report = Report.model_validate({})
        rows = report.rows(tenant.pk)
        if report.format == "csv":
            headers = {"Content-Disposition": 'attachment; filename="usage.csv"'}
            return HttpResponse(report.as_csv(rows), "text/csv; charset=utf-8", headers=headers)
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": "Usage",
            "report": report,
            "groups": get_args(Group),
            "tenants": tenants.values(),
            "tenant": tenant,
            "columns": [column.replace("_", " ") for column in report.columns],
            "rows": rows[:_ROWS_SHOWN],
            "more": len(rows[_ROWS_SHOWN:]),
        }
        return render(request, "admin/usage/report.html", context)
