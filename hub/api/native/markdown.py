"""Markdown as HTML that is safe to put in a page, for a front end with no renderer of its own."""

from typing import Annotated

from django.http import HttpResponse
from pydantic import AfterValidator, BaseModel, Field
from rest_framework.request import Request

from hub.api.bodies import within_a_page
from hub.api.native.markdown_blocks import blocks_of
from hub.api.schema import documented
from hub.api.views import UserView, json_response
from hub.base.errors import invalid

MAX_CHARS = 100_000


class Texts(BaseModel):
    texts: Annotated[list[str], AfterValidator(within_a_page)] = Field(examples=[["**Foxes**"]])


class Block(BaseModel):
    html: str
    line: int = Field(description="Where it begins, from 0. While streaming, resend from here.")


class Rendered(BaseModel):
    results: list[list[Block]]


class Markdown(UserView):
    tag = "Chats"

    @documented("Render Markdown as safe HTML, block by block", Rendered, body=Texts)
    def post(self, request: Request) -> HttpResponse:
        texts = self.body(Texts).texts
        if sum(map(len, texts)) > MAX_CHARS:
            raise invalid("texts", f"at most {MAX_CHARS} characters in all")
        return json_response({"results": [blocks_of(text) for text in texts]})
