"""What the admin pages of all apps share."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm
from unfold.widgets import UnfoldAdminTextareaWidget


class _Textarea(UnfoldAdminTextareaWidget):
    def format_value(self, value: Any) -> str:
        return f"\n{super().format_value(value) or ''}"  # a browser drops the first line feed


class ExactText(forms.CharField):
    """A text box that keeps white space, and does not take a browser's CRLF for an edit."""

    def __init__(self, rows: int, **options: Any) -> None:
        widget = _Textarea({"rows": rows})
        super().__init__(required=False, strip=False, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(self.prepare_value(initial)) != self.to_python(data)


class SoftDeleteAdmin(ModelAdmin):
    """Hides deleted rows, and deletes through `soft_delete`."""

    def soft_delete(self, row: Any) -> None:
        raise NotImplementedError

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(status=0)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.soft_delete(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for row in queryset:
            self.soft_delete(row)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Nothing cascades, so the confirmation page lists only what was picked."""
        return [str(row) for row in objs], {self.opts.verbose_name_plural: len(objs)}, set(), []


admin.site.unregister([User, Group])


@admin.register(User)
class AdminUserAdmin(auth_admin.UserAdmin, ModelAdmin):
    form = UserChangeForm
    add_form = UserCreationForm
    change_password_form = AdminPasswordChangeForm


@admin.register(Group)
class GroupAdmin(auth_admin.GroupAdmin, ModelAdmin):
    pass
