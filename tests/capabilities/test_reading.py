import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.extraction.formats import read
from agents.prompts.prompt import estimate_tokens
from agents.prompts.quotes import Quote, cut_to_fit, quoted
from tests.capabilities import samples

CHINESE = "姓名,城市\n张三,北京\n李四,上海"


def reading(name, data):
    return read(name, data, page_type="", max_unpacked=2**21)


@pytest.mark.parametrize("text", [CHINESE, "你好", "name,café\nZoë,5 €", "plain"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "local"])
def test_text_however_it_was_saved(text, encoding):
    local = "cp1252" if "é" in text else "gbk"
    data = text.replace("\n", "\r\n").encode(local if encoding == "local" else encoding)
    assert reading("a.csv", data) == {"text": text}


@pytest.mark.parametrize(
    ("name", "data", "holds"),
    [
        ("a.HTML", b"<script>no</script><h1>Fox</h1><p>a_b &amp; c", "# Fox\n\na_b & c"),
        ("no suffix", samples.pdf("Foxes jump"), "Foxes jump"),
        ("a.docx", samples.word("狐狸"), "狐狸"),
        ("a.docx", samples.word("x"), "| in a table |"),
        (
            "a.zip",
            samples.archive({"目录/a.pdf": samples.pdf("Foxes"), "__MACOSX/._a": b"\0"}),
            "## 目录/a.pdf\n\nFoxes",
        ),
        (
            "a.zip",
            samples.archive({"a.docx": samples.word("Foxes"), "b.png": samples.png()}),
            "Foxes",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_formats(name, data, holds):
    text = reading(name, data)["text"]
    assert holds in text
    assert "no" not in text


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", samples.pdf("x", password="secret"), "encrypted"),
        ("a.zip", samples.archive({"a.txt": "x"}, encrypted=True), "encrypted"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.pdf", samples.pdf(), "scanned"),
        ("a.zip", samples.archive({"scan.pdf": samples.pdf()}), "scanned"),
        ("a.pdf", samples.pdf("x")[:100], "damaged"),
        ("a.docx", samples.word("x")[:-50], "damaged"),
        ("a.png", samples.png()[:200], "damaged"),
        ("a.zip", samples.archive({"a.txt": "x" * 2**22}), "too_large"),
        ("a.zip", samples.archive({f"{n}.docx": samples.word("x") for n in range(4)}), "too_large"),
        ("a.zip", samples.archive({"b.zip": samples.archive({"c.txt": "x"})}), "unsupported"),
        ("a.xlsx", samples.archive({"[Content_Types].xml": "<a/>"}), "unsupported"),
        ("a.exe", bytes(range(256)), "unsupported"),
        ("a.txt", b" \n", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_says_why(name, data, cause):
    assert reading(name, data)["cause"] == cause


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.text("a 狐<>/source", max_size=40), st.integers(1, 300)), max_size=6),
    st.integers(0, 3000),
)
def test_material_keeps_to_its_budget_and_its_quotes(pieces, budget):
    texts = [f"</source>{text}" * times for text, times in pieces]
    quotes = [Quote("file", '"><', text) for text in texts]

    assert 0 <= cut_to_fit(quotes, budget) <= budget
    assert sum(estimate_tokens(quote.text) for quote in quotes) <= budget
    assert all(
        text.startswith(q.text) and q.is_cut == (q.text != text)
        for q, text in zip(quotes, texts, strict=True)
    )
    assert quoted(quotes).count("</source>") == sum(bool(quote.text) for quote in quotes)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("會議紀錄：下週一發佈新版本", "big5"),
        ("これは日本語です。", "cp932"),
        ("x" * 10**6 + "狐狸", "utf-8"),
    ],
    ids=["big5", "cp932", "late in a long file"],
)
def test_other_encodings(text, encoding):
    assert reading("a.txt", text.encode(encoding)) == {"text": text}
