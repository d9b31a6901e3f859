from sessions.models import SessionInfo

TITLE_CHARS = 60


def title_from(text: str) -> str:
    """The text's beginning, on one line."""
    line = " ".join(text.lstrip()[: TITLE_CHARS * 10].split())
    return line if len(line) <= TITLE_CHARS else f"{line[: TITLE_CHARS - 1].rstrip()}…"


def rename(session: SessionInfo, name: str | None) -> None:
    """A name that a person gave is never replaced by a model's."""
    SessionInfo.objects.filter(pk=session.pk).update(session_name=name, named_by_person=True)
    session.session_name = name
