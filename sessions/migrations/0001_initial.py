import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
from django.db import migrations, models

import hub.base.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="SessionInfo",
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
                (
                    "session_name",
                    models.CharField(blank=True, max_length=4000, null=True, verbose_name="name"),
                ),
                ("agent_id", models.CharField(blank=True, max_length=127, verbose_name="agent")),
                ("pinned", models.BooleanField(default=False)),
                ("archived", models.BooleanField(default=False)),
                ("metadata", models.JSONField(editable=False, null=True)),
                ("has_summaries", models.BooleanField(default=False, editable=False)),
                ("imported", models.BooleanField(default=False, editable=False)),
                ("named_by_person", models.BooleanField(default=False, editable=False)),
                ("title_asked", models.BooleanField(default=False, editable=False)),
                ("deleted_at", models.DateTimeField(db_index=True, editable=False, null=True)),
                ("node_revisions", models.JSONField(default=list, editable=False)),
                (
                    "revision",
                    models.BigIntegerField(default=hub.base.ids.new_revision, editable=False),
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
                "verbose_name": "session",
                "db_table": "session_info",
                "indexes": [
                    models.Index(
                        fields=["user", "status", "archived", "updated", "id"],
                        name="idx_session_user",
                    ),
                    models.Index(
                        fields=["tenant", "status", "updated"], name="idx_session_retention"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("tenant", "session_id", "alive"), name="idx_session_id"
                    )
                ],
            },
        ),
    ]
