import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chats", "0001_initial"),
        ("hub_sessions", "0001_initial"),
        ("tenants", "0002_default_tenant"),
    ]

    operations = [
        migrations.CreateModel(
            name="StorageTotal",
            fields=[
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="tenants.user",
                    ),
                ),
                ("size", models.BigIntegerField(default=0)),
            ],
            options={
                "db_table": "chat_storage_total",
            },
        ),
        migrations.CreateModel(
            name="StorageCharge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("user_id", models.BigIntegerField(db_index=True)),
                ("size", models.BigIntegerField()),
                (
                    "attachment",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="chats.attachment",
                    ),
                ),
                (
                    "chat",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="charge",
                        to="chats.chatinfo",
                    ),
                ),
                (
                    "session",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="hub_sessions.sessioninfo",
                    ),
                ),
            ],
            options={
                "db_table": "chat_storage_charge",
            },
        ),
    ]
