"""Markdown as HTML that is safe to put in a page, for a front end with no renderer of its own."""

from typing import Annotated, Any

from django.http import HttpResponse
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from pydantic import AfterValidator, BaseModel, Field
from rest_framework.request import Request

from hub.api.bodies import within_a_page
from hub.api.schema import documented
from hub.api.views import UserView, json_response
from hub.base.errors import invalid

MOST_CHARS = 100_000

# HTML stays text. With images off, one becomes a link, so a model cannot make a browser fetch.
_markdown = MarkdownIt("js-default", {"html": False, "breaks": True}).disable("image")
_markdown.validateLink = lambda url: url.lower().startswith(("http://", "https://", "mailto:"))  # type: ignore[method-assign]


def blocks_of(text: str) -> list[dict[str, Any]]:
    blocks = []
    for node in SyntaxTreeNode(_markdown.parse(text)).children:
        tokens = node.to_tokens()
        for token in tokens:
            if alignment := token.attrs.pop("style", None):  # a strict CSP refuses inline styles
                token.attrs["align"] = str(alignment).removeprefix("text-align:")
        html = _markdown.renderer.render(tokens, _markdown.options, {})
        blocks.append({"html": html, "line": node.map[0] if node.map else 0})
    return blocks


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
        if sum(map(len, texts)) > MOST_CHARS:
            raise invalid("texts", f"at most {MOST_CHARS} characters in all")
        return json_response({"results": [blocks_of(text) for text in texts]})
