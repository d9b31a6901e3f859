from django.contrib.sessions.backends.db import SessionStore
from django.db import migrations
from django.db.models import TextField, Value
from django.db.models.functions import Concat
from django.utils import timezone

# The app, the model, and what its rows are called in the log from now on.
PRIVATE_MODELS = [
    ("hub_sessions", "sessioninfo", "session"),
    ("chats", "chatinfo", "chat"),
    ("tenants", "user", "user"),
]


def scrub_log(apps, schema_editor):
    entries = apps.get_model("admin", "LogEntry").objects
    for app_label, model, noun in PRIVATE_MODELS:
        entries.filter(content_type__app_label=app_label, content_type__model=model).update(
            object_repr=Concat(Value(f"{noun} "), "object_id", output_field=TextField())
        )


def scrub_unread_notices(apps, schema_editor):
    """A notice that quotes a long title did not fit its cookie, and was stored with the login."""
    logins, store = apps.get_model("sessions", "Session").objects, SessionStore()
    logins.filter(expire_date__lt=timezone.now()).delete()
    for login in logins.all():
        data = store.decode(login.session_data)
        if data.pop("_messages", None):
            logins.filter(pk=login.pk).update(session_data=store.encode(data))


class Migration(migrations.Migration):
    dependencies = [
        ("admin", "0003_logentry_add_action_flag_choices"),
        ("base", "0002_initial"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("sessions", "0001_initial"),
    ]
    operations = [
        migrations.RunPython(scrub_log, migrations.RunPython.noop),
        migrations.RunPython(scrub_unread_notices, migrations.RunPython.noop),
    ]
