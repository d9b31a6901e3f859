"""What the admin pages of all apps share."""

import json
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.contrib.contenttypes.models import ContentType
from django.db.models import QuerySet
from django.http import HttpRequest
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm
from unfold.widgets import UnfoldAdminTextareaWidget


class _Textarea(UnfoldAdminTextareaWidget):
    def format_value(self, value: Any) -> str:
        return f"\n{super().format_value(value) or ''}"  # A browser drops the first line feed.


class ExactText(forms.CharField):
    """A text box that keeps white space, and does not take a browser's CRLF for an edit."""

    def __init__(self, rows: int, **options: Any) -> None:
        widget = _Textarea({"rows": rows})
        super().__init__(required=False, strip=False, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(self.prepare_value(initial)) != self.to_python(data)


class PrivateRowsAdmin(ModelAdmin):
    """The admin page of rows that hold a user's text or name.

    Admin's log outlives the rows, so it gets only their numbers.
    """

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> LogEntry:
        return self._log(request, obj, ADDITION, message)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> LogEntry:
        return self._log(request, obj, CHANGE, message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> list[LogEntry]:
        return [self._log(request, row, DELETION, "") for row in queryset]

    def _log(self, request: Any, row: Any, action: int, message: str | list[Any]) -> LogEntry:
        return LogEntry.objects.create(
            user_id=request.user.pk,
            content_type=ContentType.objects.get_for_model(row, for_concrete_model=False),
            object_id=str(row.pk),
            object_repr=f"{self.opts.verbose_name} {row.pk}",
            action_flag=action,
            change_message=message if isinstance(message, str) else json.dumps(message),
        )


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
