"""An answer's `notes`, which held offsets into its text, become rows of parts.

It can be run again after a failure: each batch clears the notes that it has moved.
"""

import json
import os

from django.db import migrations, transaction

BATCH = 100


def parts_of(notes, reasoning, answer, earlier_keys):
    """Each is its JSON and its state. The release kept no order for reasoning, so that comes first.

    A caller's tool result made a new version, with a copy of all earlier calls. `earlier_keys` has
    the keys of the chat's calls so far, and gains these, so that a copy does not pass for a new call.
    """
    copied_steps = {note["step"] for note in notes if "said" in note}
    parts = [({"type": "reasoning", "text": reasoning}, None)] if reasoning else []
    results = {(n["step"], n["id"]): n for n in notes if n["type"] == "tool_result"}
    keys, start = {}, 0
    for note in notes:
        if note["type"] == "sources":
            continue
        if text := answer[start : note["at"]]:
            parts.append(({"type": "text", "text": text}, None))
            start = note["at"]
        place = note["step"], note["id"]
        if note["type"] == "tool_call":
            if note.get("said"):  # The answer left out the text before a caller's call.
                parts.append(({"type": "context", "text": note["said"]}, None))
            keys.setdefault(place, []).append(key := os.urandom(16).hex())
            call = {"type": "call", "key": key, "caller_has_key": note.get("by_key", False)}
            call |= {name: note[name] for name in ("id", "name", "arguments", "step", "by_caller")}
            identity = *place, note["name"], note["arguments"]
            if note["step"] not in copied_steps or identity not in earlier_keys:
                earlier_keys[identity] = key
            elif not note["by_caller"]:
                call["replay_of"] = earlier_keys[identity]
            parts.append((call, state_of(note, results.get(place))))
        elif keys.get(place):
            result = {"type": "result", "key": keys[place].pop(0), "call_id": note["id"]}
            result |= {name: note[name] for name in ("name", "content", "is_error", "step")}
            result["state"] = "failed" if note["is_error"] else "completed"
            parts.append((result, None))
    if answer[start:]:
        parts.append(({"type": "text", "text": answer[start:]}, None))
    return parts


def state_of(call, result):
    if call["by_caller"]:
        return "pending"
    if result:
        return "failed" if result["is_error"] else "completed"
    return "unknown"


def move_notes(apps, schema_editor):
    alias = schema_editor.connection.alias
    runs, rows, chats, earlier = (
        apps.get_model("chats", name).objects.using(alias)
        for name in ("Run", "Part", "ChatInfo", "ChatHisInfo")
    )
    sessions = apps.get_model("hub_sessions", "SessionInfo").objects.using(alias)

    def move(run, notes, answer, earlier_keys):
        sources = [source for note in notes for source in note.get("sources", ())]
        has_calls = any(note["type"] == "tool_call" for note in notes)
        parts = parts_of(notes, run.reasoning, answer or "", earlier_keys) if has_calls else []
        runs.filter(pk=run.pk).update(sources=sources or None, part_count=len(parts))
        rows.bulk_create(
            rows.model(
                run_id=run.pk,
                chat_id=run.chat_ref_id,
                position=position,
                data=json.dumps(data, ensure_ascii=False),
                key=data["key"] if state and "replay_of" not in data else None,
                state=state,
                tenant_id=run.tenant_id if state else None,
                created=run.started,
            )
            for position, (data, state) in enumerate(parts)
        )
        if parts:
            session = chats.filter(pk=run.chat_ref_id).values_list("session_ref", flat=True).get()
            sessions.filter(pk=session).update(has_tool_calls=True)

    def move_chat(chat):
        keys = {}
        versions = [*earlier.filter(chat_ref=chat.pk, notes__isnull=False), chat]
        for version in sorted(versions, key=lambda each: each.version):
            run = runs.filter(pk=version.run_id).first() if version.notes else None
            # While a first answer runs, the chat's own notes are those of a failed try.
            if run and run.state != "running":
                move(run, version.notes, version.answer, keys)
        for run in runs.filter(chat_ref=chat.pk, notes__isnull=False).order_by("started"):
            move(run, run.notes, run.answer, keys)

    tables = [(chats, "pk"), (earlier, "chat_ref"), (runs, "chat_ref")]
    with_notes = set()
    for table, column in tables:
        with_notes.update(table.filter(notes__isnull=False).values_list(column, flat=True))
    ids = sorted(with_notes)
    for start in range(0, len(ids), BATCH):
        batch = ids[start : start + BATCH]
        with transaction.atomic(alias):
            for chat in chats.filter(pk__in=batch).only("version", "run", "notes", "answer"):
                move_chat(chat)
            for table, column in tables:
                table.filter(**{f"{column}__in": batch}, notes__isnull=False).update(notes=None)


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("chats", "0003_parts"), ("hub_sessions", "0003_has_tool_calls")]
    operations = [migrations.RunPython(move_notes)]
