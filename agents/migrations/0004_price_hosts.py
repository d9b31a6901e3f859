import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0003_open_plain_agents"),
    ]

    operations = [
        migrations.AddField(
            model_name="cataloguemodel",
            name="price_hosts",
            field=models.CharField(
                blank=True,
                db_default="",
                default="",
                help_text="Host names, such as api.moonshot.ai or *.example.com, with spaces between. A call to any other host has an unknown cost. Empty means every host.",
                max_length=500,
                validators=[
                    django.core.validators.RegexValidator(
                        "^[a-z0-9.*_ -]*\\Z",
                        "Give lower-case host names with spaces between, and no scheme, port or path.",
                    )
                ],
                verbose_name="prices hold at",
            ),
        ),
        migrations.AlterField(
            model_name="cataloguemodel",
            name="cached_input_price",
            field=models.DecimalField(
                blank=True,
                decimal_places=6,
                help_text="For a million tokens. Empty means the input price.",
                max_digits=14,
                null=True,
                validators=[django.core.validators.MinValueValidator(0)],
                verbose_name="cached input price",
            ),
        ),
    ]
