"""Chats in admin, and sessions too, because a session reads as a transcript of its chats."""

import hashlib
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import Prefetch, Q, QuerySet
from django.http import HttpRequest

from chats.actions.delete import delete_chats, delete_session
from chats.actions.write_round import edit_round
from chats.models import ACTIVE, ChatHisInfo, ChatInfo, Run
from chats.reports.receipts import receipt_of
from chats.store import versions
from chats.store.outcome import latest_outcome
from hub.base.admin import ExactText, PrivateRowsAdmin, SoftDeleteAdmin
from hub.tenants.models import Tenant, User
from sessions.access import lock_session
from sessions.editing import edit_session
from sessions.models import SessionInfo
from sessions.titles import title_from

CHATS_PER_PAGE = 50


admin.site.index_template = "admin/chats/home.html"


class _FirstTenThousand(Paginator):
    @cached_property
    def count(self) -> int:
        return self.object_list.values("pk")[:10_000].count()  # type: ignore[attr-defined]


class _LargeTableAdmin(PrivateRowsAdmin, SoftDeleteAdmin):
    """Counts, joins and searches only in ways that an index serves, whatever the table's size."""

    paginator = _FirstTenThousand
    show_full_result_count = False
    sortable_by = ()
    ordering = ["-id"]
    list_select_related = ()  # with a join, MySQL may start from the small table and sort the large
    list_prefetch: list[str] = []

    def matching(self, term: str, tenants: list[int]) -> Q:
        raise NotImplementedError

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related(*self.list_prefetch)

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        if term := search_term.strip():
            queryset = queryset.filter(
                self.matching(term, list(Tenant.objects.values_list("pk", flat=True)))
            )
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
    fields = ["session_name", ("session_id", "agent_id"), ("tenant", "user")]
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
        context["page"] = Paginator(chats, CHATS_PER_PAGE).get_page(request.GET.get("page"))
        return super().render_change_form(request, context, *args, **kwargs)


_TEXTS = ("question", "answer")


def _fingerprint(chat: ChatInfo) -> str:
    return hashlib.sha256(repr((chat.state, chat.question, chat.answer)).encode()).hexdigest()


class ChatForm(forms.ModelForm):
    question = ExactText(rows=4)
    answer = ExactText(rows=12)
    shown = forms.CharField(widget=forms.HiddenInput)  # what the admin was looking at

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["shown"] = _fingerprint(self.instance)

    def clean(self) -> None:
        lock_session(self.instance.session_ref_id)  # held until admin's transaction ends
        now = ChatInfo.objects.get(pk=self.instance.pk)
        if self.cleaned_data.get("shown") != _fingerprint(now) or now.runs.filter(state__in=ACTIVE):
            raise forms.ValidationError(
                "This chat has changed, or is being answered. Open it again."
            )
        if not self.cleaned_data["question"].strip():
            self.add_error("question", "A question cannot be blank. Delete the chat instead.")


@admin.register(ChatInfo)
class ChatAdmin(_LargeTableAdmin):
    form = ChatForm
    readonly_fields = ["session_ref", "node_id", "user", "state", "remark"]
    list_display = ["chat_id", "beginning", "session_id", "user", "state", "created"]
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
        if texts := {name: form.cleaned_data[name] for name in form.changed_data if name in _TEXTS}:
            stored = ChatInfo.objects.get(pk=obj.pk)
            edit_round(stored, **{name: getattr(stored, name) or "" for name in _TEXTS} | texts)

    def matching(self, term: str, tenants: list[int]) -> Q:
        sessions = SessionInfo.objects.filter(tenant__in=tenants, session_id=term)
        return Q(tenant__in=tenants, chat_id=term) | Q(session_ref__in=list(sessions))

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        outcomes, latest = versions.versions_of(kwargs["obj"]), latest_outcome(kwargs["obj"])
        if latest.version is None:
            outcomes.append(latest)
        context["receipts"] = [receipt_of(outcome) for outcome in reversed(outcomes)]
        return super().render_change_form(request, context, *args, **kwargs)

    def soft_delete(self, row: ChatInfo) -> None:
        delete_chats([row])

    @admin.display(description="question")
    def beginning(self, chat: ChatInfo) -> str:
        return title_from(chat.question or "")
