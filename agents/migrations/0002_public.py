from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="agentinfo",
            name="public",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Open to every user token, with its knowledge and tools. Otherwise only a key reaches it, or a token that names it.",
            ),
        ),
    ]
