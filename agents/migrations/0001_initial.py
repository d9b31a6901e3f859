import django.core.validators
import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
from django.db import migrations, models

import agents.models
import hub.base.ids


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Credential",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "vendor",
                    models.CharField(
                        help_text="chatgpt, doubao, aliyun, moonshot or ollama. Any other name, such as deepseek, adds a vendor that speaks OpenAI's Chat Completions.",
                        max_length=64,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z][a-z0-9_-]{0,63}$",
                                "Use lower-case letters, digits, - and _.",
                            )
                        ],
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        blank=True,
                        help_text="Empty means the vendor's usual address.",
                        max_length=500,
                        verbose_name="base URL",
                    ),
                ),
                ("encrypted_key", models.TextField(blank=True, editable=False)),
                ("label", models.CharField(blank=True, max_length=255)),
                ("active", models.BooleanField(default=True)),
                (
                    "created",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
            ],
            options={
                "verbose_name": "vendor credential",
                "db_table": "hub_credential",
            },
        ),
        migrations.CreateModel(
            name="AgentInfo",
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
                (
                    "agent_id",
                    models.CharField(
                        help_text="What requests send as “agent”.",
                        max_length=127,
                        validators=[hub.base.ids.validate_id],
                        verbose_name="agent id",
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("details", models.CharField(blank=True, max_length=512)),
                ("configs", models.JSONField(null=True)),
                ("version", models.PositiveIntegerField(db_default=1, default=1, editable=False)),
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
                "verbose_name": "agent",
                "db_table": "agent_info",
            },
        ),
        migrations.CreateModel(
            name="AgentVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=255)),
                ("details", models.CharField(max_length=512)),
                ("configs", models.JSONField(null=True)),
                ("author", models.CharField(max_length=255)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="agents.agentinfo",
                    ),
                ),
            ],
            options={
                "db_table": "agent_version",
            },
        ),
        migrations.CreateModel(
            name="CatalogueModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "vendor",
                    models.CharField(
                        max_length=64,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z][a-z0-9_-]{0,63}$",
                                "Use lower-case letters, digits, - and _.",
                            )
                        ],
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                (
                    "context_window",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Tokens. History is cut to fit, and Ollama loads the model with this size.",
                        null=True,
                        validators=[django.core.validators.MinValueValidator(64)],
                    ),
                ),
                (
                    "max_output_tokens",
                    models.PositiveIntegerField(
                        blank=True, help_text="An agent's higher cap is lowered to this.", null=True
                    ),
                ),
                (
                    "reasons",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("never", "Never"),
                            ("optional", "When asked"),
                            ("always", "Always"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "sampling",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("always", "Always"),
                            ("without_reasoning", "Only with reasoning off"),
                            ("never", "Never"),
                        ],
                        max_length=20,
                        verbose_name="takes temperature and top_p",
                    ),
                ),
                ("tools", models.BooleanField(blank=True, null=True, verbose_name="calls tools")),
                ("vision", models.BooleanField(blank=True, null=True, verbose_name="sees images")),
                (
                    "currency",
                    models.CharField(
                        blank=True,
                        max_length=3,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Z]{3}$", "Such as USD or CNY."
                            )
                        ],
                    ),
                ),
                (
                    "input_price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="For a million tokens. Empty means unknown, not free.",
                        max_digits=14,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="input price",
                    ),
                ),
                (
                    "cached_input_price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="For a million tokens. Empty means unknown, not free.",
                        max_digits=14,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="cached input price",
                    ),
                ),
                (
                    "output_price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        help_text="For a million tokens. Empty means unknown, not free.",
                        max_digits=14,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                        verbose_name="output price",
                    ),
                ),
                (
                    "extra_parameters",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="Added to the body of every request. An agent's own settings win.",
                        validators=[agents.models._validate_extra],
                    ),
                ),
                (
                    "replacement",
                    models.CharField(
                        blank=True,
                        help_text="A model of the same vendor, called once the vendor says that this one is gone.",
                        max_length=255,
                    ),
                ),
            ],
            options={
                "verbose_name": "model",
                "db_table": "hub_model",
                "constraints": [
                    models.UniqueConstraint(fields=("vendor", "name"), name="uniq_model_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="KnowledgeBase",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=hub.base.ids.new_id,
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                (
                    "embedding_vendor",
                    models.CharField(
                        blank=True, help_text="Empty searches by keywords alone.", max_length=64
                    ),
                ),
                ("embedding_model", models.CharField(blank=True, max_length=255)),
                (
                    "revision",
                    models.BigIntegerField(default=hub.base.ids.new_revision, editable=False),
                ),
                (
                    "created",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        default=1,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "db_table": "hub_knowledge_base",
            },
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=hub.base.ids.new_id,
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("size", models.BigIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("indexing", "Indexing"),
                            ("ready", "Ready"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=8,
                    ),
                ),
                ("progress", models.PositiveSmallIntegerField(default=0, verbose_name="per cent")),
                ("error", models.TextField(blank=True)),
                ("edition", models.BigIntegerField(default=hub.base.ids.new_revision)),
                (
                    "created",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                (
                    "base",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="agents.knowledgebase",
                        verbose_name="knowledge base",
                    ),
                ),
            ],
            options={
                "db_table": "hub_document",
            },
        ),
        migrations.CreateModel(
            name="Passage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("vector", models.BinaryField(null=True)),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="passages",
                        to="agents.document",
                    ),
                ),
            ],
            options={
                "db_table": "hub_passage",
            },
        ),
        migrations.CreateModel(
            name="Skill",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=127, validators=[hub.base.ids.validate_id])),
                (
                    "instructions",
                    models.TextField(
                        help_text="Markdown, added to the system prompt of its agents."
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        default=1,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "db_table": "hub_skill",
            },
        ),
        migrations.CreateModel(
            name="ToolServer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="Agents name its tools as name/tool.",
                        max_length=20,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z][a-z0-9-]*\\Z", "Use lower-case letters, digits and -."
                            )
                        ],
                    ),
                ),
                (
                    "base_url",
                    models.CharField(
                        help_text="Of its streamable HTTP endpoint.",
                        max_length=500,
                        verbose_name="URL",
                    ),
                ),
                ("encrypted_key", models.TextField(blank=True, editable=False)),
                ("tools", models.JSONField(default=dict, editable=False)),
                (
                    "tenant",
                    models.ForeignKey(
                        default=1,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
            ],
            options={
                "verbose_name": "MCP server",
                "db_table": "hub_tool_server",
            },
        ),
        migrations.AddConstraint(
            model_name="agentinfo",
            constraint=models.UniqueConstraint(
                fields=("tenant", "agent_id", "alive"), name="idx_agent_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="agentversion",
            constraint=models.UniqueConstraint(fields=("agent", "number"), name="uniq_version"),
        ),
        migrations.AddConstraint(
            model_name="skill",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="uniq_skill"),
        ),
        migrations.AddConstraint(
            model_name="toolserver",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="uniq_tool_server"),
        ),
    ]
