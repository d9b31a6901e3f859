TITLE_CHARS = 60


def title_from(text: str) -> str:
    """Return the beginning of the text, on one line."""
    line = " ".join(text.lstrip()[: TITLE_CHARS * 10].split())
    return line if len(line) <= TITLE_CHARS else f"{line[: TITLE_CHARS - 1].rstrip()}…"
