from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("chats", "0005_remove_notes"),
    ]

    operations = [
        migrations.CreateModel(
            name="ToolCall",
            fields=[],
            options={
                "permissions": [("decide_toolcall", "Can approve or deny tool calls")],
                "proxy": True,
                "default_permissions": ("view",),
                "indexes": [],
                "constraints": [],
            },
            bases=("chats.part",),
        ),
    ]
