"""Markdown as blocks of HTML that are safe to put in a page.

comrak parses and escapes. Its HTML is then cut into blocks, and its links and images are checked.
"""

import html
import re
from typing import TypedDict
from urllib.parse import quote

import comrak

from hub.api.native import markdown_limits
from hub.base.fair_share import give_way, give_way_between

_SAFE_SCHEMES = ("http://", "https://", "mailto:")

# comrak has two rules that cannot be switched off. It reads no Markdown in the lines after a
# "<div>", and it strikes out the middle of "1~2 or 3~4". So these are hidden from it, with two
# characters that Unicode reserves for a program's internal use.
_NOT_A_TAG = "\ufdd0"
_HIDDEN_TILDE = "\ufdd1"
_RAW_TAG_START = re.compile(r"<(?=[a-z/!?])(?!https?://|mailto:|[\w.+-]+@)", re.I | re.ASCII)
_LONE_TILDE = re.compile(r"~(?<![~\\]~)(?!~)")

# In comrak's output each "<", ">" and '"' of the text is escaped, so these match only its own tags.
_TAG = re.compile(r"<(/?)(\w+)([^>]*)>")
_SOURCE_POSITION = re.compile(r' data-sourcepos="(\d+):(\d+)[^"]*"')
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')


class HtmlBlock(TypedDict):
    html: str
    line: int


def blocks_of(text: str) -> list[HtmlBlock]:
    """A text that is past the limits is one block of plain text."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff")
    if not markdown_limits.is_cheap_to_parse(text):
        return _as_plain_text(text)
    give_way()
    source = _RAW_TAG_START.sub(f"<{_NOT_A_TAG}", _LONE_TILDE.sub(_HIDDEN_TILDE, text))
    rendered = _render(source).replace(_NOT_A_TAG, "").replace(_HIDDEN_TILDE, "~")
    return _split_into_blocks(rendered, source)


def _as_plain_text(text: str) -> list[HtmlBlock]:
    lines = html.escape(text).replace("\n", "<br />\n")
    return [{"html": f"<p>{lines}</p>\n", "line": 0}]


def _render(source: str) -> str:
    extensions = comrak.ExtensionOptions()
    extensions.table = True
    extensions.strikethrough = True
    extensions.cjk_friendly_emphasis = True
    extensions.math_dollars = True
    extensions.math_latex = markdown_limits.has_few_unclosed_formulas(source)
    options = comrak.RenderOptions()
    options.escape = True
    options.hardbreaks = True
    options.sourcepos = True
    give_way()
    return comrak.render_markdown(source, extension_options=extensions, render_options=options)


def _split_into_blocks(rendered: str, source: str) -> list[HtmlBlock]:
    source_lines = source.encode().split(b"\n")  # comrak counts columns in bytes.
    blocks: list[tuple[int, list[str]]] = []
    pieces: list[str] = []
    end_tags: list[str] = []  # This has the end tag of each element that is open.
    open_links = 0
    position = 0
    for tag in give_way_between(_TAG.finditer(rendered)):
        is_end, name, attributes = tag.groups()
        pieces.append(rendered[position : tag.start()])
        position = tag.end()
        if is_end:
            pieces.append(end_tags.pop())
            if name == "a":
                open_links -= 1
            continue
        attributes, line, column = _without_source_position(attributes)
        if not end_tags:
            pieces = []
            blocks.append((line, pieces))
        if name in ("a", "img"):
            attributes = attributes.replace(quote(_NOT_A_TAG), "").replace(
                quote(_HIDDEN_TILDE), "~"
            )
        start, end = f"<{name}{attributes}>", f"</{name}>"
        if name == "a":
            if open_links or not _is_safe(dict(_ATTRIBUTE.findall(attributes))["href"]):
                start, end = "", ""
            open_links += 1
        elif name == "img":
            start = _in_place_of_image(attributes, is_in_link=open_links > 0)
        elif name == "span":
            opener, closer = _formula_delimiters(attributes, source_lines[line], column)
            start, end = start + opener, closer + end
        pieces.append(start)
        if not attributes.endswith("/"):
            end_tags.append(end)
    pieces.append(rendered[position:])
    return [{"html": "".join(parts), "line": first_line} for first_line, parts in blocks]


def _without_source_position(attributes: str) -> tuple[str, int, int]:
    """Return the other attributes, and the element's first line and column, counted from 0."""
    found = _SOURCE_POSITION.search(attributes)
    if found is None:
        return attributes, 0, 0
    return attributes.replace(found[0], ""), int(found[1]) - 1, int(found[2]) - 1


def _is_safe(address: str) -> bool:
    return address.lower().startswith(_SAFE_SCHEMES)


def _in_place_of_image(attributes: str, *, is_in_link: bool) -> str:
    """Return a link in place of an image, so that a model cannot make a browser fetch a URL."""
    image: dict[str, str] = dict(_ATTRIBUTE.findall(attributes))
    label = image["alt"] or image["src"]
    if is_in_link or not _is_safe(image["src"]):
        return label
    return f'<a href="{image["src"]}">{label}</a>'


def _formula_delimiters(attributes: str, source_line: bytes, column: int) -> tuple[str, str]:
    """Return the delimiters that comrak drops.

    A formula that is not typeset should read as it was written.
    """
    is_display = "display" in attributes
    if source_line.startswith(b"\\", column):
        return ("\\[", "\\]") if is_display else ("\\(", "\\)")
    return ("$$", "$$") if is_display else ("$", "$")
