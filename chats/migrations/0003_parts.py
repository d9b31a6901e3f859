import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chats", "0002_storage_quota"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="draft",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="earlier_runs",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="earlier_usage",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="inherited_parts",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="output_shown",
            field=models.BooleanField(db_default=True, default=True),
        ),
        migrations.AddField(
            model_name="run",
            name="part_count",
            field=models.PositiveIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="pauses",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="recover",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="request",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="resets",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="restarts",
            field=models.PositiveSmallIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="resumed",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="revision",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="sources",
            field=models.JSONField(null=True),
        ),
        migrations.AlterField(
            model_name="chathisinfo",
            name="state",
            field=models.CharField(
                choices=[
                    ("running", "Running"),
                    ("waiting", "Waiting"),
                    ("completed", "Completed"),
                    ("stopped", "Stopped"),
                    ("failed", "Failed"),
                    ("interrupted", "Interrupted"),
                ],
                default="completed",
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="chatinfo",
            name="state",
            field=models.CharField(
                choices=[
                    ("running", "Running"),
                    ("waiting", "Waiting"),
                    ("completed", "Completed"),
                    ("stopped", "Stopped"),
                    ("failed", "Failed"),
                    ("interrupted", "Interrupted"),
                ],
                default="completed",
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="state",
            field=models.CharField(
                choices=[
                    ("running", "Running"),
                    ("waiting", "Waiting"),
                    ("completed", "Completed"),
                    ("stopped", "Stopped"),
                    ("failed", "Failed"),
                    ("interrupted", "Interrupted"),
                ],
                default="running",
                max_length=12,
            ),
        ),
        migrations.CreateModel(
            name="Part",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("data", models.TextField()),
                ("files", models.TextField(null=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("key", models.CharField(max_length=32, null=True, unique=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("pending", "Pending"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("denied", "Denied"),
                            ("cancelled", "Cancelled"),
                            ("unknown", "Unknown"),
                        ],
                        max_length=12,
                        null=True,
                    ),
                ),
                ("approval", models.CharField(db_index=True, max_length=5, null=True)),
                ("tenant_id", models.BigIntegerField(null=True)),
                ("history_digest", models.CharField(db_index=True, max_length=64, null=True)),
                (
                    "chat",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="chats.chatinfo",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="chats.run",
                    ),
                ),
            ],
            options={
                "db_table": "chat_part",
                "indexes": [
                    models.Index(fields=["state", "tenant_id", "id"], name="idx_part_state")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("run", "position"), name="uniq_part")
                ],
            },
        ),
    ]
