from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("chats", "0004_notes_to_parts")]
    operations = [
        migrations.RemoveField(model_name=model, name="notes")
        for model in ("chathisinfo", "chatinfo", "run")
    ]
