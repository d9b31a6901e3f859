import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
from django.db import migrations, models

import hub.base.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("hub_sessions", "0001_initial"),
        ("tenants", "0001_initial"),
        ("usage", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("id", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("beat", models.BigIntegerField()),
            ],
            options={
                "db_table": "chat_worker",
            },
        ),
        migrations.CreateModel(
            name="ChatInfo",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.IntegerField(
                        choices=[(0, "Normal"), (1, "Deleted")], db_default=0, default=0
                    ),
                ),
                (
                    "created",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        default=django.utils.timezone.now,
                        editable=False,
                    ),
                ),
                (
                    "updated",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        default=django.utils.timezone.now,
                        editable=False,
                    ),
                ),
                (
                    "alive",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Case(models.When(status=0, then=1)),
                        null=True,
                        output_field=models.SmallIntegerField(),
                    ),
                ),
                ("session_id", models.CharField(max_length=127)),
                ("chat_id", models.CharField(max_length=127)),
                ("question", models.TextField(null=True)),
                ("answer", models.TextField(null=True)),
                ("request_content", models.TextField(null=True)),
                ("response_content", models.TextField(null=True)),
                ("inputs", models.JSONField(null=True)),
                ("notes", models.JSONField(null=True)),
                ("flat_content", models.JSONField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="completed",
                        max_length=12,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                ("rating", models.CharField(blank=True, max_length=4)),
                ("comment", models.TextField(blank=True)),
                ("rated_at", models.DateTimeField(db_index=True, null=True)),
                ("node_id", models.CharField(blank=True, max_length=127)),
                ("versions", models.PositiveIntegerField(default=1)),
                ("last_run_id", models.CharField(max_length=32, null=True)),
                ("imported", models.BooleanField(default=False)),
                ("round_id", models.CharField(max_length=127, null=True)),
                ("remark", models.CharField(max_length=500, null=True)),
                ("creator", models.CharField(blank=True, max_length=127)),
                ("deleted_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "is_round",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Case(
                            models.When(state="completed", status=0, then=1),
                            models.When(answer__gt="", state="stopped", status=0, then=1),
                            default=0,
                        ),
                        output_field=models.SmallIntegerField(),
                    ),
                ),
                (
                    "session_ref",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chats",
                        to="hub_sessions.sessioninfo",
                        verbose_name="session",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_default=1,
                        db_index=False,
                        default=1,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.user",
                    ),
                ),
            ],
            options={
                "verbose_name": "chat",
                "db_table": "chat_info",
            },
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=hub.base.ids.new_id,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("size", models.BigIntegerField()),
                ("image_type", models.CharField(blank=True, max_length=16)),
                ("created", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.user",
                    ),
                ),
                ("chats", models.ManyToManyField(related_name="attachments", to="chats.chatinfo")),
            ],
            options={
                "db_table": "chat_attachment",
            },
        ),
        migrations.CreateModel(
            name="HourlyFigures",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hour", models.DateTimeField()),
                ("tenant_id", models.BigIntegerField()),
                ("agent_id", models.CharField(max_length=127)),
                ("turns", models.BigIntegerField()),
                ("errors", models.BigIntegerField()),
                ("first_tokens", models.BigIntegerField()),
                ("first_token_ms", models.BigIntegerField()),
                ("tokens", models.BigIntegerField()),
            ],
            options={
                "db_table": "chat_figures",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("hour", "tenant_id", "agent_id"), name="uniq_figures"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=hub.base.ids.new_id,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="running",
                        max_length=12,
                    ),
                ),
                ("claim", models.CharField(max_length=148, null=True, unique=True)),
                ("worker", models.CharField(db_index=True, max_length=32, null=True)),
                ("stop_requested", models.BooleanField(default=False)),
                ("background", models.BooleanField(default=False)),
                ("idempotency_key", models.CharField(max_length=64, null=True, unique=True)),
                ("request_digest", models.CharField(blank=True, max_length=64)),
                ("protocol_data", models.JSONField(null=True)),
                ("key_id", models.BigIntegerField(null=True)),
                ("user_id", models.BigIntegerField()),
                ("reserved_tokens", models.BigIntegerField(default=0)),
                ("reserved_cost", models.BigIntegerField(default=0)),
                ("reserved_currency", models.CharField(blank=True, max_length=3)),
                ("estimated_input", models.BigIntegerField(default=0)),
                ("question", models.TextField(null=True)),
                ("answer", models.TextField(null=True)),
                ("notes", models.JSONField(null=True)),
                ("reasoning", models.TextField(blank=True)),
                ("agent_id", models.CharField(max_length=127)),
                ("agent_version", models.PositiveIntegerField(null=True)),
                ("tenant_id", models.BigIntegerField()),
                ("vendor", models.CharField(max_length=64)),
                ("model", models.CharField(max_length=255)),
                ("finish_reason", models.CharField(blank=True, max_length=64)),
                ("error_code", models.CharField(blank=True, max_length=32)),
                ("error_message", models.TextField(blank=True)),
                ("error_detail", models.TextField(blank=True)),
                ("started", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended", models.DateTimeField(db_index=True, null=True)),
                ("first_token_ms", models.PositiveIntegerField(null=True)),
                ("facts", models.JSONField(null=True)),
                (
                    "chat_ref",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="chats.chatinfo",
                    ),
                ),
                (
                    "usage",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="usage.usageentry",
                    ),
                ),
            ],
            options={
                "db_table": "chat_run",
            },
        ),
        migrations.AddField(
            model_name="chatinfo",
            name="run",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="chats.run",
            ),
        ),
        migrations.CreateModel(
            name="ChatHisInfo",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.IntegerField(
                        choices=[(0, "Normal"), (1, "Deleted")], db_default=0, default=0
                    ),
                ),
                (
                    "created",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        default=django.utils.timezone.now,
                        editable=False,
                    ),
                ),
                (
                    "updated",
                    models.DateTimeField(
                        db_default=django.db.models.functions.datetime.Now(),
                        default=django.utils.timezone.now,
                        editable=False,
                    ),
                ),
                (
                    "alive",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Case(models.When(status=0, then=1)),
                        null=True,
                        output_field=models.SmallIntegerField(),
                    ),
                ),
                ("session_id", models.CharField(max_length=127)),
                ("chat_id", models.CharField(max_length=127)),
                ("question", models.TextField(null=True)),
                ("answer", models.TextField(null=True)),
                ("request_content", models.TextField(null=True)),
                ("response_content", models.TextField(null=True)),
                ("inputs", models.JSONField(null=True)),
                ("notes", models.JSONField(null=True)),
                ("flat_content", models.JSONField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        default="completed",
                        max_length=12,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=1)),
                ("rating", models.CharField(blank=True, max_length=4)),
                ("comment", models.TextField(blank=True)),
                ("rated_at", models.DateTimeField(db_index=True, null=True)),
                ("chat_his_id", models.CharField(default=hub.base.ids.new_id, max_length=127)),
                (
                    "tenant",
                    models.ForeignKey(
                        db_default=1,
                        db_index=False,
                        default=1,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.user",
                    ),
                ),
                (
                    "chat_ref",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="earlier",
                        to="chats.chatinfo",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="chats.run",
                    ),
                ),
            ],
            options={
                "verbose_name": "earlier answer",
                "db_table": "chat_his_info",
            },
        ),
        migrations.CreateModel(
            name="Summary",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("node_id", models.CharField(blank=True, max_length=127)),
                ("up_to", models.BigIntegerField()),
                ("text", models.TextField()),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="summaries",
                        to="hub_sessions.sessioninfo",
                    ),
                ),
            ],
            options={
                "db_table": "chat_summary",
            },
        ),
        migrations.AddIndex(
            model_name="chatinfo",
            index=models.Index(
                fields=["session_ref", "node_id", "is_round", "id"], name="idx_chat_rounds"
            ),
        ),
        migrations.AddIndex(
            model_name="chatinfo",
            index=models.Index(fields=["session_ref", "status", "id"], name="idx_chat_session"),
        ),
        migrations.AddIndex(
            model_name="chatinfo",
            index=models.Index(fields=["user", "is_round", "id"], name="idx_chat_user"),
        ),
        migrations.AddConstraint(
            model_name="chatinfo",
            constraint=models.UniqueConstraint(
                fields=("tenant", "chat_id", "alive"), name="idx_chat_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="chatinfo",
            constraint=models.UniqueConstraint(
                fields=("round_id", "session_ref", "node_id"), name="uniq_round"
            ),
        ),
        migrations.AddConstraint(
            model_name="chathisinfo",
            constraint=models.UniqueConstraint(
                fields=("tenant", "chat_his_id", "alive"), name="idx_chat_his_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="summary",
            constraint=models.UniqueConstraint(fields=("session", "node_id"), name="uniq_summary"),
        ),
    ]
