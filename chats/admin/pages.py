"""Chats in admin, and sessions too, because a session reads as a transcript of its chats."""

import hashlib
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from chats.actions.delete import delete_chats, delete_session
from chats.actions.write_round import edit_round
from chats.admin.call_display import shown_calls
from chats.admin.transcript import transcript_context
from chats.models import ACTIVE, ChatInfo
from chats.reports.receipts import receipt_of
from chats.store import versions
from chats.store.outcome import latest_outcome
from hub.base.admin import ExactText, PrivateRowsAdmin, SoftDeleteAdmin
from hub.tenants.models import Tenant, User
from sessions.access import lock_session
from sessions.editing import edit_session
from sessions.models import SessionInfo
from sessions.titles import title_from

admin.site.index_template = "admin/chats/home.html"


class _CappedPaginator(Paginator):
    """Counts no further than 10,000 rows, as a full count would read the whole table."""

    @cached_property
    def count(self) -> int:
        return self.object_list.values("pk")[:10_000].count()  # type: ignore[attr-defined]


class _LargeTableAdmin(PrivateRowsAdmin, SoftDeleteAdmin):
    """Counts, joins and searches only in ways that an index serves, whatever the table's size."""

    paginator = _CappedPaginator
    show_full_result_count = False
    sortable_by = ()
    ordering = ["-id"]
    # With a join, MySQL may start from the small table and sort the large one.
    list_select_related = ()
    list_prefetch: list[str] = []

    def matching(self, term: str, tenants: list[int]) -> Q:
        """The rows that a search finds. Their indexes begin with the tenant, so it names them all."""
        raise NotImplementedError

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related(*self.list_prefetch)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        if term := search_term.strip():
            tenants = list(Tenant.objects.values_list("pk", flat=True))
            queryset = queryset.filter(self.matching(term, tenants))
        return queryset, False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


@admin.register(SessionInfo)
class SessionAdmin(_LargeTableAdmin):
    list_display = ["__str__", "session_id", "user", "tenant", "agent_id", "updated"]
    list_filter = ["tenant"]
    list_prefetch = ["user", "tenant"]
    search_fields = ["session_id__exact", "user__name__exact"]
    search_help_text = "A session's id or a user's name"
    fields = ["session_name", "session_id", "agent_id", ("tenant", "user")]
    readonly_fields = ["session_id", "agent_id", "tenant", "user"]
    change_form_outer_after_template = "admin/chats/transcript.html"

    def save_model(self, request: HttpRequest, obj: SessionInfo, form: Any, change: bool) -> None:
        if form.has_changed():
            edit_session(obj, name=obj.session_name or "")

    def matching(self, term: str, tenants: list[int]) -> Q:
        users = User.objects.filter(tenant__in=tenants, name=term).values_list("pk", flat=True)
        return Q(tenant__in=tenants, session_id=term) | Q(user__in=list(users))

    def soft_delete(self, row: SessionInfo) -> None:
        delete_session(row)

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        context.update(transcript_context(kwargs["obj"], request.GET))
        return super().render_change_form(request, context, *args, **kwargs)


_TEXTS = ("question", "answer")


def _fingerprint(chat: ChatInfo) -> str:
    return hashlib.sha256(repr((chat.state, chat.question, chat.answer)).encode()).hexdigest()


class ChatForm(forms.ModelForm):
    question = ExactText(rows=4)
    answer = ExactText(rows=12)
    # This is the fingerprint of the chat as it was when the form was opened.
    shown = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["shown"] = _fingerprint(self.instance)

    def clean(self) -> None:
        lock_session(self.instance.session_ref_id)  # It is held until admin's transaction ends.
        stored = ChatInfo.objects.get(pk=self.instance.pk)
        has_changed = self.cleaned_data.get("shown") != _fingerprint(stored)
        if has_changed or stored.runs.filter(state__in=ACTIVE).exists():
            raise forms.ValidationError(
                "This chat has changed, or is being answered. Open it again."
            )
        if "question" in self.cleaned_data and not self.cleaned_data["question"].strip():
            self.add_error("question", "A question cannot be blank. Delete the chat instead.")


@admin.register(ChatInfo)
class ChatAdmin(_LargeTableAdmin):
    form = ChatForm
    readonly_fields = ["session_ref", "node_id", "user", "state", "remark"]
    list_display = ["chat_id", "short_question", "session_id", "user", "state", "created"]
    list_prefetch = ["user"]
    change_form_outer_after_template = "admin/chats/receipts.html"
    search_fields = ["chat_id__exact", "session_id__exact"]
    search_help_text = "A chat's or a session's id"
    fields = [
        "question",
        "answer",
        ("session_ref", "node_id"),
        ("user", "state"),
        "remark",
        "shown",
    ]

    def save_model(self, request: HttpRequest, obj: ChatInfo, form: Any, change: bool) -> None:
        edited = {name: form.cleaned_data[name] for name in _TEXTS if name in form.changed_data}
        if not edited:
            return
        stored = ChatInfo.objects.get(pk=obj.pk)  # The form has already written its text to `obj`.
        texts = {"question": stored.question or "", "answer": stored.answer or ""}
        edit_round(stored, **(texts | edited))

    def matching(self, term: str, tenants: list[int]) -> Q:
        sessions = SessionInfo.objects.filter(tenant__in=tenants, session_id=term)
        return Q(tenant__in=tenants, chat_id=term) | Q(session_ref__in=list(sessions))

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        chat = kwargs["obj"]
        outcomes = versions.versions_of(chat)
        latest = latest_outcome(chat)
        if latest.version is None:  # It is a re-answer that has not replaced the answer.
            outcomes.append(latest)
        context["receipts"] = [
            (receipt_of(outcome), shown_calls(outcome.parts)) for outcome in reversed(outcomes)
        ]
        return super().render_change_form(request, context, *args, **kwargs)

    def soft_delete(self, row: ChatInfo) -> None:
        delete_chats([row])

    @admin.display(description="question")
    def short_question(self, chat: ChatInfo) -> str:
        return title_from(chat.question or "")
