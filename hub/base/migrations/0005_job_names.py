"""Pending jobs were stored by the path of their function. Now each has a name of its own."""

from django.db import migrations

NAMES = {
    "agents.knowledge.documents.index_document": "index_document",
    "chats.marking.finish_marking": "finish_soft_delete",
    "chats.memory.fold": "summarise_rounds",
    "chats.naming.name_session": "write_title",
    "chats.webhooks.deliver": "deliver_webhook",
    "hub.base.files.discard_files": "discard_files",
    "hub.base.sqlite_log.empty_log": "empty_sqlite_log",
}


def rename_jobs(apps, schema_editor):
    jobs = apps.get_model("base", "PendingJob").objects.using(schema_editor.connection.alias)
    for path, name in NAMES.items():
        jobs.filter(name=path).update(name=name)


class Migration(migrations.Migration):
    dependencies = [("base", "0004_job_running")]
    operations = [migrations.RunPython(rename_jobs)]
