import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("usage", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="limit",
            name="currency",
            field=models.CharField(
                blank=True,
                help_text="For a cost. Add a budget for each currency that your models are priced in.",
                max_length=3,
                validators=[
                    django.core.validators.RegexValidator("^[A-Z]{3}$", "Such as USD or CNY.")
                ],
            ),
        ),
    ]
