"""An answer's `notes`, which held offsets into its text, become rows of parts.

It can be run again after a failure: each batch clears the notes that it has moved.
"""

import json
import os

from django.db import migrations, transaction

BATCH = 200


def parts_of(notes, reasoning, answer):
    """Each is its JSON and its state. The release kept no order for reasoning, so that comes first."""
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
    if result:
        return "failed" if result["is_error"] else "completed"
    return "pending" if call["by_caller"] else "unknown"


def move_notes(apps, schema_editor):
    alias = schema_editor.connection.alias
    runs, rows, chats, earlier = (
        apps.get_model("chats", name).objects.using(alias)
        for name in ("Run", "Part", "ChatInfo", "ChatHisInfo")
    )
    sessions = apps.get_model("hub_sessions", "SessionInfo").objects.using(alias)

    def move(run, notes, answer):
        sources = [source for note in notes for source in note.get("sources", ())]
        has_calls = any(note["type"] == "tool_call" for note in notes)
        parts = parts_of(notes, run.reasoning, answer or "") if has_calls else []
        runs.filter(pk=run.pk).update(sources=sources or None, part_count=len(parts))
        rows.bulk_create(
            rows.model(
                run_id=run.pk,
                chat_id=run.chat_ref_id,
                position=position,
                data=json.dumps(data, ensure_ascii=False),
                key=data["key"] if state else None,
                state=state,
                tenant_id=run.tenant_id if state else None,
                created=run.started,
            )
            for position, (data, state) in enumerate(parts)
        )
        if parts:
            session = chats.filter(pk=run.chat_ref_id).values_list("session_ref", flat=True).get()
            sessions.filter(pk=session).update(has_tool_calls=True)

    for holders in (runs, chats, earlier):
        rest = with_notes = holders.filter(notes__isnull=False).order_by("pk")
        while ids := list(rest.values_list("pk", flat=True)[:BATCH]):
            with transaction.atomic(alias):
                for holder in holders.filter(pk__in=ids):
                    run = holder if holders is runs else runs.filter(pk=holder.run_id).first()
                    # While a first answer runs, the chat's own notes are those of a failed try.
                    if run and holder.notes and (run is holder or run.state != "running"):
                        move(run, holder.notes, holder.answer)
                holders.filter(pk__in=ids).update(notes=None)
            rest = with_notes.filter(pk__gt=ids[-1])


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("chats", "0003_parts"), ("hub_sessions", "0003_has_tool_calls")]
    operations = [migrations.RunPython(move_notes)]
