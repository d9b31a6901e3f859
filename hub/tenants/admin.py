from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from unfold.admin import ModelAdmin

from hub.tenants import keys
from hub.tenants.models import DEFAULT_TENANT_ID, ApiKey, Tenant, User


@admin.register(Tenant)
class TenantAdmin(ModelAdmin):
    list_display = ["name", "created"]
    search_fields = ["name"]

    def has_delete_permission(self, request: HttpRequest, obj: Tenant | None = None) -> bool:
        is_default = obj is not None and obj.pk == DEFAULT_TENANT_ID
        return not is_default and super().has_delete_permission(request, obj)


@admin.register(User)
class UserAdmin(ModelAdmin):
    list_display = ["__str__", "tenant", "id", "created"]
    list_filter = ["tenant"]
    list_select_related = ["tenant"]
    search_fields = ["name"]
    readonly_fields = ["tenant", "name", "anonymous", "created"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False


@admin.register(ApiKey)
class ApiKeyAdmin(ModelAdmin):
    list_display = ["__str__", "name", "tenant", "active", "created"]
    list_filter = ["tenant", "active"]
    list_select_related = ["tenant"]

    def get_readonly_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[str]:
        return ["tenant", "prefix"] if obj else []

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            obj.text = keys.issue(obj)

    def response_add(
        self, request: HttpRequest, obj: Any, post_url_continue: Any = None
    ) -> HttpResponse:
        """A page of its own: a message would carry the key in a cookie."""
        context = {**self.admin_site.each_context(request), "title": "New API key", "key": obj}
        return TemplateResponse(
            request, "admin/tenants/new_key.html", {**context, "opts": self.opts}
        )
