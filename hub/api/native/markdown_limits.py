"""Which texts comrak renders in a few milliseconds, and in time that is linear in their length.

It holds the GIL while it works, so a long call would stop every other thread of the process.
Reference links need no limit here: comrak stops expanding them at the length of the text.
"""

import re
import string

from hub.base.fair_share import give_way_between

# Each element begins at an ASCII punctuation mark or a line end. The text between is nearly free.
MAX_SYNTAX_CHARS = 20_000
_SYNTAX_CHARS = (string.punctuation + "\n").encode()

_CHARS_PER_PADDING_CELL = 4
_MAX_UNCLOSED_FORMULAS = 20
_ESCAPE = re.compile(r"\\(.)")


def is_cheap_to_parse(text: str) -> bool:
    encoded = text.encode()
    syntax_chars = len(encoded) - len(encoded.translate(None, delete=_SYNTAX_CHARS))
    if syntax_chars > MAX_SYNTAX_CHARS:
        return False
    padding = _padding_cells(text)
    return (
        padding <= len(text) // _CHARS_PER_PADDING_CELL
        and syntax_chars + padding <= MAX_SYNTAX_CHARS
    )


def has_few_unclosed_formulas(text: str) -> bool:
    r"""For each \( or \[ that is not closed, comrak searches the whole rest of the paragraph."""
    escaped = "".join(_ESCAPE.findall(text))
    unclosed = 0
    for opener, closer in ("()", "[]"):
        _, *after_each_opener = escaped.split(opener)
        unclosed += sum(closer not in following for following in after_each_opener)
    return unclosed <= _MAX_UNCLOSED_FORMULAS


def _padding_cells(text: str) -> int:
    """Estimate how many empty cells are added to fill the short rows of tables.

    Any line is taken for a table's delimiter row, which has a hyphen for each column and a bar
    between them. A table ends at a blank line, if not before.
    """
    padding = columns = 0
    for line in give_way_between(text.split("\n")):
        if not line.strip(" \t"):
            columns = 0
            continue
        cells = line.count("|") + 1
        columns = max(columns, min(cells, line.count("-")))
        padding += max(0, columns - cells)
    return padding
