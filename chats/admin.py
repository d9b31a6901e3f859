"""Chats in admin, and sessions too, because a session reads as a transcript of its chats."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import HttpRequest

from chats import deletion, rounds
from chats.models import ChatHisInfo, ChatInfo, Run, State
from hub.base.admin import ExactText, SoftDeleteAdmin
from sessions.models import SessionInfo
from sessions.titles import rename, title_from

CHATS_A_PAGE = 50


@admin.register(SessionInfo)
class SessionAdmin(SoftDeleteAdmin):
    list_display = ["__str__", "session_id", "user", "tenant", "agent_id", "updated"]
    list_filter = ["tenant"]
    list_select_related = ["user", "tenant"]
    search_fields = ["session_id__exact", "user__name__exact"]
    search_help_text = "A session's id or a user's name"
    ordering = ["-id"]
    fields = ["session_name", ("session_id", "agent_id"), ("tenant", "user")]
    readonly_fields = ["session_id", "agent_id", "tenant", "user"]
    change_form_outer_after_template = "admin/chats/transcript.html"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: SessionInfo, form: Any, change: bool) -> None:
        if form.has_changed():
            rename(obj, obj.session_name)

    def soft_delete(self, row: SessionInfo) -> None:
        deletion.delete_session(row)

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        earlier = ChatHisInfo.objects.select_related("run__usage").order_by("version")
        set_aside = (
            Run.objects.filter(question__isnull=False).select_related("usage").order_by("started")
        )
        chats = (
            kwargs["obj"]
            .chats.filter(status=0)
            .select_related("run__usage")
            .prefetch_related(
                Prefetch("earlier", earlier), Prefetch("runs", set_aside, "set_aside")
            )
            .order_by("id")
        )
        context["page"] = Paginator(chats, CHATS_A_PAGE).get_page(request.GET.get("page"))
        return super().render_change_form(request, context, *args, **kwargs)


@admin.register(ChatInfo)
class ChatAdmin(SoftDeleteAdmin):
    list_display = ["chat_id", "beginning", "session_id", "user", "state", "created"]
    list_select_related = ["user"]
    search_fields = ["chat_id__exact", "session_id__exact"]
    search_help_text = "A chat's or a session's id"
    ordering = ["-id"]
    fields = ["question", "answer", ("session_ref", "node_id"), ("user", "state"), "remark"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        texts = ["question", "answer"] if obj and obj.state == State.RUNNING else []
        return [*texts, "session_ref", "node_id", "user", "state", "remark"]

    def formfield_for_dbfield(
        self, db_field: Any, request: HttpRequest, **kwargs: Any
    ) -> forms.Field:
        return ExactText(rows=10)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: ChatInfo, form: Any, change: bool) -> None:
        rounds.edit_round(obj, **{name: form.cleaned_data[name] for name in form.changed_data})

    def soft_delete(self, row: ChatInfo) -> None:
        deletion.delete_chats([row])

    @admin.display(description="question")
    def beginning(self, chat: ChatInfo) -> str:
        return title_from(chat.question or "")
