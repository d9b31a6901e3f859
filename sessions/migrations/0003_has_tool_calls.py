from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("hub_sessions", "0002_user_named_in_body"),
    ]

    operations = [
        migrations.AddField(
            model_name="sessioninfo",
            name="has_tool_calls",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
    ]
