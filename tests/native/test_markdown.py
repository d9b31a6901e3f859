import json
import random
from html import escape
from html.parser import HTMLParser

import pytest

from hub.api.native import markdown_blocks
from hub.api.native.markdown_blocks import blocks_of
from hub.api.native.markdown_limits import MAX_SYNTAX_CHARS
from tests.support.client import refusal

MARKDOWN = "/api/v1/markdown"
PIECES = [
    *"*_[]()<>`$\\!~|-:&\"'#= \n\r\t\0a1中，\ufdd0\ufdd1\ufeff\u2028",
    *["**", "~~", "$$", "\\(", "\\)", "\\[", "\\]", "```", "```math\n", "\n\n", "    ", "> ", "- "],
    *["1. ", "![", "](", "[a]", "[a]: ", "a|b\n-|:-\n", "](http://a.b)", "](javascript:alert(1))"],
    *["http://a.b", "mailto:a@b.c", "<http://a.b>", "<a@b.c>", "<data:a>", "](//a.b 't\"')"],
    *["<script>", "<img src=x onerror=a>", "<!--", "<?", "<a@", "</p>", "&quot;", "&#60;"],
]
ATTRIBUTES_OF = {
    **dict.fromkeys("p h1 h2 h3 h4 h5 h6 blockquote ul li pre em strong del".split(), ()),
    **dict.fromkeys("table thead tbody tr br hr".split(), ()),
    "a": ("href", "title"),
    "code": ("class", "data-math-style"),
    "span": ("data-math-style",),
    "ol": ("start",),
    "th": ("align",),
    "td": ("align",),
}


class SafetyCheck(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = []

    def handle_starttag(self, tag, attrs):
        assert set(dict(attrs)) <= set(ATTRIBUTES_OF[tag])
        if tag == "a":
            assert dict(attrs)["href"].lower().startswith(("http://", "https://", "mailto:"))
            assert "a" not in self.open
        self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_comment(self, data):
        pytest.fail(f"A comment was let through: {data}")


def html_of(text):
    return "".join(block["html"] for block in blocks_of(text))


def as_plain_text(text):
    return "<p>" + escape(text).replace("\n", "<br />\n") + "</p>\n"


def random_text(randomness, most_pieces):
    return "".join(randomness.choices(PIECES, k=randomness.randint(1, most_pieces)))


def table_of_short_rows(columns, rows, line_end="\n", prefix=""):
    lines = ["|a" * columns, "|-" * columns, *["a"] * rows]
    return "".join(prefix + line + line_end for line in lines)


@pytest.fixture
def parsed(monkeypatch):
    """The length of each piece of HTML that the library has made."""
    lengths, render = [], markdown_blocks._render

    def noting(source):
        rendered = render(source)
        lengths.append(len(rendered))
        return rendered

    monkeypatch.setattr(markdown_blocks, "_render", noting)
    return lengths


def test_each_text_gives_its_blocks_with_their_lines(client):
    response = client.post(MARKDOWN, json={"texts": ["# A\r\n\r\n> - b\n\n---", ""]})
    assert response.json()["results"] == [
        [
            {"html": "<h1>A</h1>\n", "line": 0},
            {"html": "<blockquote>\n<ul>\n<li>b</li>\n</ul>\n</blockquote>\n", "line": 2},
            {"html": "<hr />\n", "line": 4},
        ],
        [],
    ]


def test_too_many_characters_in_all_are_refused(client):
    response = client.post(MARKDOWN, json={"texts": ["a" * 50_000, "a" * 50_001]})
    assert refusal(response) == (400, "invalid_request")


@pytest.mark.parametrize("depth", [2000, 9999, 49_999])
@pytest.mark.parametrize("marks", ["**", "__", "[]", ">>"])
def test_deep_nesting_is_no_server_error(client, marks, depth):
    text = marks[0] * depth + "a" + marks[1] * depth
    assert client.post(MARKDOWN, json={"texts": [text]}).status_code == 200


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\nb", "a<br />\nb"),
        ("<div>\n**a**", "&lt;div&gt;<br />\n<strong>a</strong>"),
        ("`<b>` \\<i>", "<code>&lt;b&gt;</code> &lt;i&gt;"),
        ("<http://a.b/~c>", '<a href="http://a.b/~c">http://a.b/~c</a>'),
        ("<a@b.c>", '<a href="mailto:a@b.c">a@b.c</a>'),
        ("[a](javascript:b) [c](/d) [e](ftp://f)", "a c e"),
        ("![a](https://b.c)", '<a href="https://b.c">a</a>'),
        ("![](https://b.c)", '<a href="https://b.c">https://b.c</a>'),
        ("[![a](https://b.c)](https://d.e)", '<a href="https://d.e">a</a>'),
        ("**注意：**请先关机。", "<strong>注意：</strong>请先关机。"),
        ("1~2 or 3~4, ~~5~~", "1~2 or 3~4, <del>5</del>"),
        ("$5 or $10", "$5 or $10"),
    ],
)
def test_a_paragraph_is_rendered(text, expected):
    assert html_of(text) == f"<p>{expected}</p>\n"


@pytest.mark.parametrize(
    ("formula", "style"),
    [
        ("$a*b*c$", "inline"),
        ("$$a*b + c*d$$", "display"),
        ("\\( \\pi r^2 <a ~b \\)", "inline"),
        ("\\[\n\\begin{pmatrix} a & b \\\\ c & d \\end{pmatrix}\n\\]", "display"),
    ],
)
def test_a_formula_keeps_its_characters(formula, style):
    expected = f'<p>面积 <span data-math-style="{style}">{escape(formula)}</span></p>\n'
    assert html_of(f"面积 {formula}") == expected


def test_formulas_are_not_looked_for_among_many_that_never_close():
    assert "<span" not in html_of("\\(a\\) " + "\\( " * 100)


def test_many_formulas_that_close_are_all_found():
    assert html_of("\\(a\\) " * 1000).count("<span") == 1000


def test_a_column_is_aligned_with_no_inline_style():
    assert '<td align="right">1</td>' in html_of("|a|\n|-:|\n|1|")


def test_a_short_row_of_an_ordinary_table_is_filled():
    assert html_of("| a | b | c |\n|---|---|---|\n| 1").count("<td>") == 3


def test_a_table_of_a_thousand_rows_is_rendered():
    text = "| a " * 8 + "|\n" + "|---" * 8 + "|\n" + ("| 12.50 " * 8 + "|\n") * 1000
    assert html_of(text).count("<td>") == 8000


@pytest.mark.parametrize(
    "text",
    [
        table_of_short_rows(250, 255),
        table_of_short_rows(250, 255, line_end="\r"),
        table_of_short_rows(250, 255, prefix="> "),
        table_of_short_rows(60, 100),
        (table_of_short_rows(20, 20) + "\n") * 100,
        "[" * (MAX_SYNTAX_CHARS + 1),
    ],
    ids=["wide", "carriage returns", "quoted", "small", "many", "marks"],
)
def test_a_costly_text_is_shown_plain_without_being_parsed(text, parsed):
    assert html_of(text) == as_plain_text(text.replace("\r", "\n"))
    assert parsed == []


@pytest.mark.parametrize("definition", ["http://{}", "http://a '{}'"])
def test_reference_links_do_not_multiply_the_output(definition):
    text = "[a]: " + definition.format('"' * 500) + "\n\n" + "[a]" * 200
    assert len(html_of(text)) < 10 * len(text)


def test_a_reference_link_is_found_from_another_block():
    assert html_of("[a]\n\nb\n\n[a]: http://c").startswith('<p><a href="http://c">a</a>')


@pytest.mark.parametrize("seed", range(5))
def test_every_block_of_any_text_is_safe_and_whole(seed):
    randomness = random.Random(seed)
    for _ in range(1000):
        for block in blocks_of(random_text(randomness, 40)):
            check = SafetyCheck()
            check.feed(block["html"])
            check.close()
            assert check.open == []


@pytest.mark.parametrize("seed", range(5))
def test_ten_times_the_text_gives_about_ten_times_the_output(seed, parsed):
    randomness = random.Random(seed)
    for _ in range(100):
        units = [random_text(randomness, 4) for _ in range(3)]
        made, sent = [], []
        for repeats in (20, 200):
            text = "".join(unit * repeats for unit in units)
            parsed.clear()
            sent.append(len(json.dumps(blocks_of(text))))
            made.append(sum(parsed))
        # Plain text stands in for a costly text, and can be longer than its HTML would be.
        assert sent[1] <= max(15 * sent[0], len(json.dumps(as_plain_text(text))) + 30), units
        assert made[1] <= 100 * len(text), units
