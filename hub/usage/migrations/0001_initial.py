import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("tenants", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Limit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("requests_per_minute", "Turns a minute"),
                            ("simultaneous_turns", "Turns at once"),
                            ("daily_tokens", "Tokens a day"),
                            ("monthly_tokens", "Tokens a month"),
                            ("daily_cost", "Cost a day"),
                            ("monthly_cost", "Cost a month"),
                        ],
                        help_text="Days and months are UTC's.",
                        max_length=20,
                    ),
                ),
                (
                    "amount",
                    models.DecimalField(
                        decimal_places=6,
                        max_digits=18,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "currency",
                    models.CharField(
                        blank=True,
                        help_text="For a cost. Only models with prices in this currency count towards it.",
                        max_length=3,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[A-Z]{3}$", "Such as USD or CNY."
                            )
                        ],
                    ),
                ),
                ("used", models.BigIntegerField(default=0, editable=False)),
                ("period", models.DateField(editable=False, null=True)),
                (
                    "key",
                    models.ForeignKey(
                        blank=True,
                        help_text="With its user tokens.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="tenants.apikey",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="limits",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="tenants.user",
                    ),
                ),
            ],
            options={
                "db_table": "hub_limit",
            },
        ),
        migrations.CreateModel(
            name="DailyUsage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("agent_id", models.CharField(max_length=127)),
                ("purpose", models.CharField(max_length=16)),
                ("vendor", models.CharField(max_length=64)),
                ("model", models.CharField(max_length=255)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("cached_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("reasoning_tokens", models.BigIntegerField(default=0)),
                ("cost", models.BigIntegerField(null=True)),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("day", models.DateField()),
                ("calls", models.BigIntegerField()),
                ("estimated_calls", models.BigIntegerField()),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="tenants.user",
                    ),
                ),
            ],
            options={
                "db_table": "hub_usage_day",
                "indexes": [models.Index(fields=["tenant", "day"], name="idx_usage_tenant_day")],
            },
        ),
        migrations.CreateModel(
            name="UsageEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("agent_id", models.CharField(max_length=127)),
                ("purpose", models.CharField(max_length=16)),
                ("vendor", models.CharField(max_length=64)),
                ("model", models.CharField(max_length=255)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("cached_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("reasoning_tokens", models.BigIntegerField(default=0)),
                ("cost", models.BigIntegerField(null=True)),
                ("currency", models.CharField(blank=True, max_length=3)),
                ("key_id", models.BigIntegerField(null=True)),
                ("estimated", models.BooleanField(default=False)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "tenant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tenants.tenant",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="tenants.user",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "totals",
                "db_table": "hub_usage",
                "indexes": [
                    models.Index(fields=["tenant", "created"], name="idx_usage_tenant_time")
                ],
            },
        ),
    ]
