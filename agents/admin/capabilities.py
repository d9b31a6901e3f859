"""What agents are given: skills, knowledge bases and MCP servers."""

import asyncio
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminFileFieldWidget

from agents.admin.credentials import KeyAndAddressForm
from agents.extraction import check_size
from agents.knowledge import documents
from agents.knowledge.models import Document, KnowledgeBase
from agents.models import Skill
from agents.tools.models import ToolServer
from agents.tools.servers import first_cause, list_tools
from hub.base import database
from hub.base.errors import Refusal
from hub.base.http import Later


class _NamedByAgents(ModelAdmin):
    list_filter = ["tenant"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["tenant", "name"] if obj else []


@admin.register(Skill)
class SkillAdmin(_NamedByAgents):
    list_display = ["name", "tenant"]


class _DeletesOneByOne(ModelAdmin):
    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        for row in queryset:
            self.delete_model(request, row)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        return [str(row) for row in objs], {self.opts.verbose_name_plural: len(objs)}, set(), []


@admin.register(KnowledgeBase)
class KnowledgeBaseAdmin(_DeletesOneByOne):
    list_display = ["name", "tenant", "id", "embedding_model", "documents_ready"]
    list_filter = ["tenant"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["tenant"] if obj else []

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        ready = Count("documents", filter=Q(documents__state=Document.State.READY))
        return super().get_queryset(request).annotate(ready=ready, total=Count("documents"))

    def documents_ready(self, base: Any) -> str:
        return f"{base.ready} of {base.total}"

    def save_model(self, request: HttpRequest, obj: KnowledgeBase, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data if change else None)
        if change and {"embedding_vendor", "embedding_model"} & set(form.changed_data):
            documents.index_again(obj.documents.all())

    def delete_model(self, request: HttpRequest, obj: KnowledgeBase) -> None:
        documents.delete_base(obj)


class UploadForm(forms.ModelForm):
    file = forms.FileField(widget=UnfoldAdminFileFieldWidget)

    def clean_file(self) -> Any:
        try:
            check_size(self.cleaned_data["file"].name, self.cleaned_data["file"].size)
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None
        return self.cleaned_data["file"]


@admin.register(Document)
class DocumentAdmin(_DeletesOneByOne):
    list_display = ["name", "base", "state", "progress", "error"]
    list_filter = ["base", "state"]
    search_fields = ["name"]
    actions = ["index_again"]

    def get_form(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        if obj is None:
            kwargs["form"] = UploadForm
        return super().get_form(request, obj, **kwargs)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return self.list_display if obj else ["base", "file"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return self.list_display if obj else []

    def save_model(self, request: HttpRequest, obj: Document, form: Any, change: bool) -> None:
        if not change:
            with form.cleaned_data["file"] as upload:
                added = documents.add_document(obj.base, upload)
            obj.pk = added.pk
            obj.name = added.name

    def delete_model(self, request: HttpRequest, obj: Document) -> None:
        documents.delete_document(obj)

    @admin.action(description="Index again", permissions=["change"])
    def index_again(self, request: HttpRequest, queryset: QuerySet[Document]) -> None:
        documents.index_again(queryset)


class ToolServerForm(KeyAndAddressForm):
    def clean(self) -> None:
        super().clean()
        if not self.errors:
            self.check_key_and_address(moved="base_url" in self.changed_data)


@admin.register(ToolServer)
class ToolServerAdmin(_NamedByAgents):
    """Saving a server also asks it for the list of its tools."""

    form = ToolServerForm
    fields = ["tenant", "name", "base_url", "key"]
    list_display = ["name", "tenant", "base_url", "tool_names"]

    @admin.display(description="tools")
    def tool_names(self, server: ToolServer) -> str:
        return ", ".join(
            f"{name} (repeatable)" if tool.get("repeatable") else name
            for name, tool in sorted(server.tools.items())  # MySQL keeps no order of keys.
        )

    def response_add(
        self, request: HttpRequest, obj: ToolServer, post_url_continue: Any = None
    ) -> HttpResponse:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: ToolServer) -> HttpResponse:
        context = {**self.admin_site.each_context(request), "opts": self.opts, "title": obj.name}

        async def page() -> HttpResponse:
            try:
                async with asyncio.timeout(20):
                    tools = await list_tools(obj)
                    context["tools"] = tools
                await database.admin_pool.run(
                    ToolServer.objects.filter(pk=obj.pk).update, tools=tools
                )
            except Exception as error:
                cause = first_cause(error)
                context["failure"] = f"{type(cause).__name__}: {cause}"
            return await database.admin_pool.run(
                render, request, "admin/agents/tools.html", context
            )

        return Later(page)
