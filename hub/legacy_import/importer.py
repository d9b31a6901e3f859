"""Import table by table, in batches. Each batch commits its progress, so an import can resume."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from django.db.models import F
from django.utils import timezone

from agents.editing import save_agent
from agents.models import AgentInfo
from agents.seeds import AUTHOR
from chats.models import ChatHisInfo, ChatInfo, State
from chats.store import content, versions
from hub.base.database import try_atomically
from hub.base.ids import ID_LENGTH, new_revision
from hub.base.inserts import insert_many
from hub.base.models import ImportProgress, Status
from hub.legacy_import.source import TABLES, Row, Source, plain_answer
from hub.tenants.access import user_named
from hub.tenants.models import Tenant, User
from sessions.models import SessionInfo


class Importer:
    def __init__(self, source: Source, tenant: Tenant, first_user: User) -> None:
        """`first_user` takes the place of user 1, whom the original gives every row."""
        self.source = source
        self.tenant = tenant
        self.report: Counter[str] = Counter()
        self._user = lru_cache(10_000)(
            lambda n: (first_user if n == 1 else user_named(tenant.pk, str(n))).pk
        )
        # The original's sessions name an agent by the number of its row.
        self._agent_ids = {
            str(row["id"]): row["agent_id"] for row in source.query("SELECT * FROM agent_info")
        }
        self._newest_answers = source.newest_answers()

    def progress(self, table: str) -> ImportProgress:
        """A source is known by its first row, so that its address may change between runs."""
        first = self.source.query(f"SELECT id, created FROM {table} ORDER BY id LIMIT 1")
        name = hashlib.sha256(f"{self.tenant.pk} {table} {first}".encode()).hexdigest()
        return ImportProgress.objects.filter(pk=name).first() or ImportProgress(pk=name)

    def run(self, on_rows: Callable[[int], object]) -> None:
        importers = (
            self._import_agents,
            self._import_sessions,
            self._import_chats,
            self._import_answers,
        )
        for table, add in zip(TABLES, importers, strict=True):
            progress = self.progress(table)
            for rows in self.source.batches(table, progress.last_id):
                progress.last_id = rows[-1]["id"]
                try_atomically(_import_batch, add, rows, progress)
                self.report[f"rows read from {table}"] += len(rows)
                on_rows(len(rows))

    def _import_agents(self, rows: list[Row]) -> None:
        for row in rows:
            agent_id = row["agent_id"][:ID_LENGTH]
            existing = AgentInfo.objects.filter(
                tenant=self.tenant, agent_id=agent_id, alive=1
            ).first()
            if existing and set(existing.versions.values_list("author", flat=True)) - {AUTHOR}:
                self.report["agents whose id was taken, kept as ID~imported"] += 1
                existing = None
                agent_id = _renamed(agent_id)
                self._agent_ids[str(row["id"])] = agent_id
            # A demo agent that was never edited is overwritten.
            agent = existing or AgentInfo(tenant=self.tenant, agent_id=agent_id)
            agent.name = row["name"]
            agent.details = row["details"]
            agent.public = True  # All of the original's agents are public.
            agent.configs = json.loads(row["configs"]) if row["configs"] else None
            if agent.configs is None:
                self.report["agents with no configs, which need setting up"] += 1
            save_agent(agent, author="import_original")
            AgentInfo.objects.filter(pk=agent.pk).update(**self._shared_columns(row))

    def _import_sessions(self, rows: list[Row]) -> None:
        ids = self._free_ids(SessionInfo, "session_id", rows)
        sessions = []
        for row in rows:
            agent_id = self._agent_ids.get(row.get("agent_id", ""), "")
            if not agent_id:
                self.report["sessions that name no agent"] += 1
            name = row.get("session_name")
            fields = {
                "session_name": name,
                "named_by_person": name is not None,
                "title_asked": True,
            }
            sessions.append(
                SessionInfo(
                    session_id=ids[row["session_id"]],
                    agent_id=agent_id,
                    imported=True,
                    **fields,
                    **self._shared_columns(row),
                )
            )
        insert_many(sessions)

    def _import_chats(self, rows: list[Row]) -> None:
        wanted = {row["session_id"]: row for row in reversed(rows)}
        sessions = self._imported(SessionInfo, "session_id", wanted)
        if missing := [row for session_id, row in wanted.items() if session_id not in sessions]:
            self.report["sessions made for orphan chats"] += len(missing)
            self._import_sessions([row | {"status": Status.NORMAL} for row in missing])
            sessions = self._imported(SessionInfo, "session_id", wanted)
        ids = self._free_ids(ChatInfo, "chat_id", rows)
        chats = []
        for row in rows:
            session = sessions[row["session_id"]]
            chat = ChatInfo(
                chat_id=ids[row["chat_id"]],
                imported=True,
                **self._shared_columns(row),
                **self._texts(row),
            )
            if session.status and not chat.status:
                self.report["chats deleted with their session"] += 1
            if chat.user_id != session.user_id:
                self.report["chats given to their session's user"] += 1
            chat.session_ref_id = session.pk
            chat.session_id = session.session_id
            chat.user_id = session.user_id
            chat.status = chat.status or session.status
            chats.append(chat)
        insert_many(chats)
        _outdate_caches(session.pk for session in sessions.values())

    def _import_answers(self, rows: list[Row]) -> None:
        chats = self._chats_of(rows)
        earlier = []
        added: Counter[int] = Counter()
        for row in rows:
            chat = chats[row["chat_id"]]
            place = self._newest_answers.searchsorted(row["id"])
            if not (row["is_same"] and self._newest_answers[place] == row["id"]):
                shared = self._shared_columns(row)
                same = {name: getattr(chat, name) for name in ("user_id", "session_id", "chat_id")}
                fields = (
                    shared | same | self._texts(row) | {"status": shared["status"] or chat.status}
                )
                version = chat.versions + added[chat.pk] if added[chat.pk] else chat.version
                earlier.append(
                    ChatHisInfo(
                        chat_his_id=row["chat_his_id"],
                        chat_ref_id=chat.pk,
                        version=version,
                        **fields,
                    )
                )
                added[chat.pk] += 1
            else:  # The original also has a row here for the chat's current answer.
                self._catch_up(chat, row, added)
        ids = self._free_ids(ChatHisInfo, "chat_his_id", rows)
        for each in earlier:
            each.chat_his_id = ids[each.chat_his_id]
        insert_many(earlier)
        _renumber(added)

    def _catch_up(self, chat: ChatInfo, row: Row, added: Counter[int]) -> None:
        """Bring in a re-answer that the original has made since an earlier import."""
        texts = self._texts(row, reporting=False)
        if (chat.question, chat.answer) != (texts["question"], texts["answer"]):
            _renumber(Counter({chat.pk: added.pop(chat.pk, 0)}))
            chat.refresh_from_db()
            texts |= content.columns("", "") | {"run_id": None, "last_run_id": None}
            versions.replace_answer(
                chat, **texts, version=chat.versions + 1, versions=chat.versions + 1
            )
            _outdate_caches([chat.session_ref_id])
            self.report["chats re-answered since the last run"] += 1

    def _chats_of(self, answers: list[Row]) -> dict[str, ChatInfo]:
        wanted = {row["chat_id"]: row for row in answers}
        chats = self._imported(ChatInfo, "chat_id", wanted)
        if missing := [row for chat_id, row in wanted.items() if chat_id not in chats]:
            self.report["deleted chats made to hold orphan answers"] += len(missing)
            self._import_chats([row | {"status": Status.DELETED} for row in missing])
            chats = self._imported(ChatInfo, "chat_id", wanted)
        return chats

    def _shared_columns(self, row: Row) -> Row:
        for name in ("status", "created", "updated"):
            if row[name] is None:
                self.report[f"rows with no {name}"] += 1
        created = row["created"] or row["updated"] or timezone.now()
        owner = {"tenant_id": self.tenant.pk, "user_id": self._user(row["user_id"])}
        return {
            **owner,
            "status": int(bool(row["status"])),
            "created": created,
            "updated": row["updated"] or created,
        }

    def _texts(self, row: Row, *, reporting: bool = True) -> Row:
        answer = row["answer"] and plain_answer(row["answer"])
        if reporting:
            if row["question"] is None:
                self.report["rows with no question"] += 1
            if not row["answer"] or answer == "":
                self.report["rows with no answer, kept as failed"] += 1
            elif answer is None:
                self.report["answers that were not a list of messages, kept as they were"] += 1
        answer = row["answer"] if answer is None else answer
        return {
            "question": row["question"],
            "answer": answer,
            "state": State.COMPLETED if answer else State.FAILED,
        }

    def _free_ids(self, model: Any, column: str, rows: list[Row]) -> dict[str, str]:
        wanted = [row[column] for row in rows]
        taken = set(
            model.objects.filter(
                tenant=self.tenant, alive=1, **{f"{column}__in": wanted}
            ).values_list(column, flat=True)
        )
        self.report[f"rows whose {column} was taken, kept as ID~imported"] += len(taken)
        return {each: _renamed(each) if each in taken else each for each in wanted}

    def _imported(self, model: Any, column: str, ids: Iterable[str]) -> dict[str, Any]:
        """Return the rows that were imported already, by the id that they had in the source."""
        names = {name: each for each in ids for name in (each, _renamed(each))}
        found = model.objects.filter(
            tenant=self.tenant, imported=True, **{f"{column}__in": list(names)}
        )
        return {names[getattr(row, column)]: row for row in found.order_by("pk")}


def _import_batch(
    add: Callable[[list[Row]], None], rows: list[Row], progress: ImportProgress
) -> None:
    add(rows)
    progress.save()


def _renamed(public_id: str) -> str:
    return f"{public_id[: ID_LENGTH - 9]}~imported"


def _renumber(added: Counter[int]) -> None:
    """The current answer comes after the earlier ones that were added."""
    by_count = defaultdict(list)
    for pk, count in (+added).items():
        by_count[count].append(pk)
    for count, pks in by_count.items():
        ChatInfo.objects.filter(pk__in=pks).update(
            version=F("versions") + count, versions=F("versions") + count
        )


def _outdate_caches(sessions: Iterable[int]) -> None:
    SessionInfo.objects.filter(pk__in=list(sessions)).update(
        revision=new_revision(), node_revisions=[]
    )
