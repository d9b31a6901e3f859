from datetime import datetime
from typing import Annotated, Any, Literal

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.http import HttpResponse
from pydantic import BaseModel, Field
from rest_framework.request import Request

from agents.config import ModelChoice
from agents.knowledge import documents, models
from agents.knowledge.search import search
from hub.api.bodies import PageSize
from hub.api.native.files import UPLOAD, TakesUpload
from hub.api.native.paging import Page, Paging
from hub.api.schema import documented
from hub.api.views import ApiView, json_response
from hub.base.errors import invalid, not_found
from hub.base.http import Later


class NewKnowledgeBase(BaseModel):
    name: Annotated[str, Field(min_length=1, max_length=255, examples=["Handbook"])]
    embedding: ModelChoice | None = Field(
        None, description="With none, search is by keywords alone."
    )


class KnowledgeBase(BaseModel, from_attributes=True):
    id: str = Field(description="For an agent's `knowledge_bases`.")
    name: str
    embedding_vendor: str
    embedding_model: str
    created: datetime


class Document(BaseModel, from_attributes=True):
    id: str
    name: str
    size: int
    state: Literal["queued", "indexing", "ready", "failed"]
    progress: int = Field(description="Per cent.")
    error: str
    created: datetime


class KnowledgeBasePage(Page[KnowledgeBase]):
    pass


class DocumentPage(Page[Document]):
    pass


class _ById(Paging):
    cursor: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")] | None = None


class _View(ApiView):
    tag = "Knowledge"

    @property
    def bases(self) -> QuerySet[models.KnowledgeBase]:
        return models.KnowledgeBase.objects.filter(tenant=self.caller.tenant_id)

    def base(self, id: str) -> models.KnowledgeBase:
        if base := self.bases.filter(pk=id).first():
            return base
        raise not_found("knowledge_base")

    def page(self, rows: QuerySet[Any], schema: type[BaseModel]) -> HttpResponse:
        query = self.query(_ById)
        found = list(rows.filter(pk__gt=query.cursor or "").order_by("pk")[: query.count])
        return query.respond(
            self.request, found, lambda shown: list(map(schema.model_validate, shown))
        )


class Bases(_View):
    @documented("List the knowledge bases", KnowledgeBasePage, query=_ById)
    def get(self, request: Request) -> HttpResponse:
        return self.page(self.bases, KnowledgeBase)

    @documented("Create a knowledge base", {201: KnowledgeBase}, body=NewKnowledgeBase)
    def post(self, request: Request) -> HttpResponse:
        body = self.body(NewKnowledgeBase)
        base = models.KnowledgeBase(tenant_id=self.caller.tenant_id, name=body.name)
        if body.embedding:
            base.embedding_vendor = body.embedding.vendor
            base.embedding_model = body.embedding.model
        try:
            base.clean()
        except ValidationError as error:
            raise invalid("embedding", error.messages[0]) from None
        base.save(force_insert=True)
        return json_response(KnowledgeBase.model_validate(base), status=201)


class OneBase(_View):
    @documented("Get a knowledge base", KnowledgeBase)
    def get(self, request: Request, id: str) -> HttpResponse:
        return json_response(KnowledgeBase.model_validate(self.base(id)))

    @documented("Delete a knowledge base, with its documents", {204: None})
    def delete(self, request: Request, id: str) -> HttpResponse:
        documents.delete_base(self.base(id))
        return HttpResponse(status=204)


class Documents(TakesUpload, _View):
    @documented("List the documents", DocumentPage, query=_ById)
    def get(self, request: Request, id: str) -> HttpResponse:
        return self.page(self.base(id).documents.all(), Document)

    @documented("Add a document", {202: Document}, body=UPLOAD)
    def post(self, request: Request, id: str) -> HttpResponse:
        """It is indexed in the background. Its `state` ends as `ready` or `failed`."""
        base = self.base(id)
        with self.upload as upload:
            return json_response(
                Document.model_validate(documents.add_document(base, upload)), status=202
            )


class OneDocument(_View):
    def document(self, id: str, document_id: str) -> models.Document:
        if document := self.base(id).documents.filter(pk=document_id).first():
            return document
        raise not_found("document")

    @documented("Get a document", Document)
    def get(self, request: Request, id: str, document_id: str) -> HttpResponse:
        return json_response(Document.model_validate(self.document(id, document_id)))

    @documented("Delete a document", {204: None})
    def delete(self, request: Request, id: str, document_id: str) -> HttpResponse:
        documents.delete_document(self.document(id, document_id))
        return HttpResponse(status=204)


class Lookup(BaseModel):
    query: Annotated[str, Field(min_length=1, examples=["How long is parental leave?"])]
    limit: PageSize = 5


class FoundPassage(BaseModel):
    text: str
    document: str = Field(description="Its name.")
    document_id: str
    score: float


class FoundPassages(BaseModel):
    results: list[FoundPassage]


class SearchBase(_View):
    @documented("Search a knowledge base", FoundPassages, body=Lookup)
    def post(self, request: Request, id: str) -> Later:
        base = self.base(id)
        body = self.body(Lookup)
        caller = self.caller

        async def respond() -> HttpResponse:
            return json_response(
                {"results": await search(base, body.query, limit=body.limit, caller=caller)}
            )

        return Later(respond)
