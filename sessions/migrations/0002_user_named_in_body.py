from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("hub_sessions", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="sessioninfo",
            name="user_named_in_body",
            field=models.BooleanField(editable=False, null=True),
        ),
    ]
