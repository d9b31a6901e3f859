import base64
import os
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from pydantic import HttpUrl, TypeAdapter
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldBooleanSwitchWidget

from hub.base.admin import PrivateRowsAdmin
from hub.base.secrets import encrypt
from hub.tenants import keys
from hub.tenants.models import DEFAULT_TENANT_ID, ApiKey, Tenant, User


class _ShowsSecretOnce(ModelAdmin):
    """Shows a new secret on a page of its own, since an admin message would put it in a cookie."""

    def response_add(
        self, request: HttpRequest, obj: Any, post_url_continue: Any = None
    ) -> HttpResponse:
        return self._secret_page(request, obj) or super().response_add(
            request, obj, post_url_continue
        )

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        return self._secret_page(request, obj) or super().response_change(request, obj)

    def _secret_page(self, request: HttpRequest, obj: Any) -> HttpResponse | None:
        if not hasattr(obj, "new_secret"):
            return None
        context = {**self.admin_site.each_context(request), "opts": self.opts, **obj.new_secret}
        return TemplateResponse(request, "admin/tenants/new_secret.html", context)


class TenantForm(forms.ModelForm):
    renew_webhook_secret = forms.BooleanField(
        required=False,
        widget=UnfoldBooleanSwitchWidget,
        help_text="A secret is shown once, when a webhook is first set. This makes another.",
    )

    def clean_webhook_url(self) -> str:
        if url := self.cleaned_data["webhook_url"]:
            try:
                TypeAdapter(HttpUrl).validate_python(url)
            except ValueError:
                raise forms.ValidationError("Give an http:// or https:// address.") from None
        return url


class TenantAdmin(_ShowsSecretOnce):
    """`agents` registers this page, because it gives a new tenant its demo agents."""

    form = TenantForm
    fields = ["name", "webhook_url", "renew_webhook_secret", "retention_days"]
    list_display = ["name", "created"]
    search_fields = ["name"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        needs_secret = form.cleaned_data["renew_webhook_secret"] or not obj.encrypted_webhook_secret
        if obj.webhook_url and needs_secret:
            secret = f"whsec_{base64.b64encode(os.urandom(32)).decode()}"
            obj.encrypted_webhook_secret = encrypt(secret)
            obj.new_secret = {"title": f"The webhook secret of {obj}", "secret": secret}
        obj.save()

    def has_delete_permission(self, request: HttpRequest, obj: Tenant | None = None) -> bool:
        is_default = obj is not None and obj.pk == DEFAULT_TENANT_ID
        return not is_default and super().has_delete_permission(request, obj)


@admin.register(User)
class UserAdmin(PrivateRowsAdmin):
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
class ApiKeyAdmin(_ShowsSecretOnce):
    list_display = ["__str__", "name", "tenant", "active", "created"]
    list_filter = ["tenant", "active"]
    list_select_related = ["tenant"]

    def get_readonly_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> list[str]:
        return ["tenant", "prefix"] if obj else []

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            obj.new_secret = {"title": f"A new key for {obj.tenant}", "secret": keys.issue(obj)}
