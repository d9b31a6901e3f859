"""Table by table, a batch at a time. Each batch commits with how far it got, so a run can resume."""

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
        self.source, self.tenant = source, tenant
        self.report: Counter[str] = Counter()
        self._user = lru_cache(10_000)(
            lambda n: (first_user if n == 1 else user_named(tenant.pk, str(n))).pk
        )
        # Its sessions name an agent by the number of its row.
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
        for table, add in zip(
            TABLES, (self._agents, self._sessions, self._chats, self._answers), strict=True
        ):
            progress = self.progress(table)
            for rows in self.source.batches(table, progress.last_id):
                progress.last_id = rows[-1]["id"]
                try_atomically(_and_save, add, rows, progress)
                self.report[f"rows read from {table}"] += len(rows)
                on_rows(len(rows))

    def _agents(self, rows: list[Row]) -> None:
        for row in rows:
            agent_id = row["agent_id"][:ID_LENGTH]
            ours = AgentInfo.objects.filter(tenant=self.tenant, agent_id=agent_id, alive=1).first()
            if ours and set(ours.versions.values_list("author", flat=True)) - {AUTHOR}:
                self.report["agents whose id was taken, kept as ID~imported"] += 1
                ours, agent_id = None, _renamed(agent_id)
                self._agent_ids[str(row["id"])] = agent_id
            agent = ours or AgentInfo(tenant=self.tenant, agent_id=agent_id)  # a demo gives way
            agent.name, agent.details = row["name"], row["details"]
            agent.public = True  # as all of the original's agents are
            agent.configs = json.loads(row["configs"]) if row["configs"] else None
            self.report["agents with no configs, which need setting up"] += agent.configs is None
            save_agent(agent, author="import_original")
            AgentInfo.objects.filter(pk=agent.pk).update(**self._shared(row))

    def _sessions(self, rows: list[Row]) -> None:
        ids, sessions = self._free_ids(SessionInfo, "session_id", rows), []
        for row in rows:
            agent_id = self._agent_ids.get(row.get("agent_id", ""), "")
            self.report["sessions that name no agent"] += not agent_id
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
                    **self._shared(row),
                )
            )
        insert_many(sessions)

    def _chats(self, rows: list[Row]) -> None:
        wanted = {row["session_id"]: row for row in reversed(rows)}
        sessions = self._imported(SessionInfo, "session_id", wanted)
        if missing := [row for session_id, row in wanted.items() if session_id not in sessions]:
            self.report["sessions made for orphan chats"] += len(missing)
            self._sessions([row | {"status": Status.NORMAL} for row in missing])
            sessions = self._imported(SessionInfo, "session_id", wanted)
        ids, chats = self._free_ids(ChatInfo, "chat_id", rows), []
        for row in rows:
            session = sessions[row["session_id"]]
            chat = ChatInfo(
                chat_id=ids[row["chat_id"]], imported=True, **self._shared(row), **self._texts(row)
            )
            self.report["chats deleted with their session"] += bool(
                session.status and not chat.status
            )
            self.report["chats given to their session's user"] += chat.user_id != session.user_id
            chat.session_ref_id, chat.session_id, chat.user_id = (
                session.pk,
                session.session_id,
                session.user_id,
            )
            chat.status = chat.status or session.status
            chats.append(chat)
        insert_many(chats)
        _outdate_caches(session.pk for session in sessions.values())

    def _answers(self, rows: list[Row]) -> None:
        chats, earlier = self._chats_of(rows), []
        added: Counter[int] = Counter()
        for row in rows:
            chat = chats[row["chat_id"]]
            place = self._newest_answers.searchsorted(row["id"])
            if not (row["is_same"] and self._newest_answers[place] == row["id"]):
                shared = self._shared(row)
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
            else:  # it has a row for the current answer too
                self._catch_up(chat, row, added)
        ids = self._free_ids(ChatHisInfo, "chat_his_id", rows)
        for each in earlier:
            each.chat_his_id = ids[each.chat_his_id]
        insert_many(earlier)
        _renumber(added)

    def _catch_up(self, chat: ChatInfo, row: Row, added: Counter[int]) -> None:
        """With a re-answer that the original has made since an earlier run."""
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
            self._chats([row | {"status": Status.DELETED} for row in missing])
            chats = self._imported(ChatInfo, "chat_id", wanted)
        return chats

    def _shared(self, row: Row) -> Row:
        for name in ("status", "created", "updated"):
            self.report[f"rows with no {name}"] += row[name] is None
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
            self.report["rows with no question"] += row["question"] is None
            self.report["rows with no answer, kept as failed"] += not row["answer"] or answer == ""
            self.report["answers that were not a list of messages, kept as they were"] += (
                bool(row["answer"]) and answer is None
            )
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
        """By the id that they had in the source."""
        names = {name: each for each in ids for name in (each, _renamed(each))}
        found = model.objects.filter(
            tenant=self.tenant, imported=True, **{f"{column}__in": list(names)}
        )
        return {names[getattr(row, column)]: row for row in found.order_by("pk")}


def _and_save(add: Callable[[list[Row]], None], rows: list[Row], progress: ImportProgress) -> None:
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
