"""The approval queue, in which the staff approve or deny tool calls."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from chats.actions.decide_call import MAX_REASON_CHARS, record_decision
from chats.admin import call_lists
from chats.admin.call_display import decision_in_words
from chats.models import ToolCall
from chats.parts import CallRecord, Decision
from chats.store.tool_calls import StoredCall, all_calls, stored_calls
from hub.base.admin import PrivateRowsAdmin


def may_decide(request: HttpRequest) -> bool:
    return request.user.has_perm("chats.decide_toolcall")


def may_see_calls(request: HttpRequest) -> bool:
    return may_decide(request) or request.user.has_perm("chats.view_toolcall")


class _ListChoice(forms.Form):
    show = forms.ChoiceField(choices=[(name, name) for name in call_lists.LISTS], required=False)
    cursor = forms.IntegerField(min_value=1, max_value=2**62, required=False)


class _DecisionForm(forms.Form):
    verdict = forms.ChoiceField(choices=[("approve", "Approve"), ("deny", "Deny")])
    reason = forms.CharField(max_length=MAX_REASON_CHARS, required=False)


@admin.register(ToolCall)
class ToolCallAdmin(PrivateRowsAdmin):
    """A call is a record of what happened, so admin's pages to add, edit and delete are left out."""

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("", guarded(self.list_view), name="chats_toolcall_changelist"),
            path(
                "<slug:key>/decide/",
                guarded(require_POST(self.decide_view)),
                name="chats_toolcall_decide",
            ),
        ]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may_see_calls(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def list_view(self, request: HttpRequest) -> HttpResponse:
        if not may_see_calls(request):
            raise PermissionDenied
        choice = _ListChoice(request.GET)
        if not choice.is_valid():
            return HttpResponseBadRequest(_problems_of(choice), "text/plain; charset=utf-8")
        name = choice.cleaned_data["show"] or "waiting"
        page = call_lists.LISTS[name].page_at(choice.cleaned_data["cursor"])
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": "Tool calls",
            "lists": call_lists.LISTS,
            "list_name": name,
            "if_empty": call_lists.LISTS[name].if_empty,
            "calls": call_lists.with_context(page.calls),
            "next_cursor": page.next_cursor,
            "may_decide": may_decide(request),
            "max_reason_chars": MAX_REASON_CHARS,
            "question_chars": call_lists.QUESTION_CHARS,
        }
        return TemplateResponse(request, "admin/chats/tool_calls.html", context)

    def decide_view(self, request: HttpRequest, key: str) -> HttpResponse:
        if not may_decide(request):
            raise PermissionDenied
        form, stored = _DecisionForm(request.POST), _call_with(key)
        if not form.is_valid():
            messages.error(request, f"Nothing was decided. {_problems_of(form)}")
        elif stored is None:
            messages.error(request, "There is no such call. Its chat may have been deleted.")
        elif stored.record.call.approval != "staff":
            messages.error(request, "This call is not the staff's to decide.")
        else:
            self._decide(request, stored, **form.cleaned_data)
        return redirect("admin:chats_toolcall_changelist")

    def _decide(self, request: HttpRequest, stored: StoredCall, verdict: str, reason: str) -> None:
        call = stored.record.call
        decision = Decision(
            key=call.key,
            approved=verdict == "approve",
            by="staff",
            reason=reason,
            decider=request.user.get_username(),
        )
        if not record_decision(stored.run.pk, decision):
            messages.warning(request, _why_too_late((_call_with(call.key) or stored).record))
            return
        done = "Approved" if decision.approved else "Denied"
        # The reason may quote the user, so it is stored with the chat and not in the log.
        if row := ToolCall.objects.only("pk").filter(key=call.key).first():
            self.log_change(request, row, f"{done}.")
        messages.success(request, f"{done} the call of {call.name}.")


def _call_with(key: str) -> StoredCall | None:
    found = stored_calls(list(all_calls().filter(key=key).defer("data")))
    return found[0] if found else None


def _why_too_late(record: CallRecord) -> str:
    if record.decision:
        return f"This call was already {decision_in_words(record.decision)}. That decision stands."
    return "This call is no longer waiting: its turn was stopped, and it did not run."


def _problems_of(form: forms.Form) -> str:
    return " ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items())
