"""Search a user's chats for words, in any case or script. Chinese needs no notion of words."""

from typing import Any

from django.db import connection
from django.db.models import F, Lookup, Q, prefetch_related_objects
from django.db.models.functions import Lower
from django.db.models.lookups import Contains

from chats.models import ChatInfo
from chats.store.batching import ID_AND_SIZE_COLUMNS, IdAndSize, split
from chats.store.queries import END, PageOfChats, page_of
from hub.base.database import Batched
from hub.base.prepared import Prepared, arg
from hub.tenants.access import Caller

_ROWS_PER_BATCH = 2000
_SNIPPET_CHARS = 160

_rounds = ChatInfo.objects.filter(user=arg("user"), is_round=1, id__lt=arg("before")).order_by(
    "-id"
)
_sizes = Prepared(_rounds.values_list(*ID_AND_SIZE_COLUMNS), index="idx_chat_user")


def search(
    caller: Caller, words: list[str], *, before: int | None, count: int
) -> Batched[PageOfChats]:
    """Find the user's rounds that hold every word, newest first."""
    matching = _rounds.filter(id__gte=arg("oldest"))
    for word in words:
        matching = matching.filter(_holds("question", word) | _holds("answer", word))
    query = Prepared(matching.values_list(*ID_AND_SIZE_COLUMNS), index="idx_chat_user")
    found: list[IdAndSize] = []
    arguments = {"user": caller.user_id, "before": before or END}
    while len(found) <= count and (unread := _sizes.all(_ROWS_PER_BATCH, **arguments)):
        for batch in split(unread):
            found += query.all(count + 1, **arguments, oldest=batch[-1])
            arguments["before"] = batch[-1]
            if len(found) > count:
                break
            yield
    page = page_of(found, count)
    prefetch_related_objects(page.chats, "session_ref")
    # A large session is hidden while it is still being copied or deleted.
    return page._replace(chats=[chat for chat in page.chats if not chat.session_ref.status])


def snippet(chat: ChatInfo, word: str) -> str:
    for text in (chat.question or "", chat.answer or ""):
        # İ is the one letter whose lower case is longer, which would shift all that follows.
        offset = text.replace("İ", "i").lower().find(word.replace("İ", "i").lower())
        if offset >= 0:
            start = max(0, offset - _SNIPPET_CHARS // 4)
            shown = " ".join(text[start : start + _SNIPPET_CHARS].split())
            return f"…{shown}" if start else shown
    return ""


class _Glob(Lookup):
    def as_sql(self, compiler: Any, connection: Any) -> Any:
        column, _ = self.process_lhs(compiler, connection)
        pattern, parameters = self.process_rhs(compiler, connection)
        return f"{column} GLOB {pattern}", parameters


def _holds(column: str, word: str) -> Q:
    if word.isascii() and connection.vendor == "sqlite":
        return Q(**{f"{column}__icontains": word})
    if word.lower() == word.upper():
        return Q(**{f"{column}__contains": word})
    if connection.vendor == "mysql":
        # On MySQL, `icontains` is case-sensitive in a column with a binary collation.
        return Q(Contains(Lower(column), word.lower()))
    # SQLite knows the case of ASCII only, and `iregex` would run in Python and hold its lock.
    return Q(_Glob(F(column), f"*{''.join(map(_in_any_case, word))}*"))


def _in_any_case(letter: str) -> str:
    forms = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    forms = {form for form in forms if len(form) == 1}
    return f"[{''.join(sorted(forms))}]" if len(forms) > 1 or letter in "*?[" else letter
