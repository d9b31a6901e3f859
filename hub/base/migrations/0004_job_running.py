from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("base", "0003_scrub_admin_log")]
    operations = [
        migrations.AddField(
            model_name="pendingjob",
            name="running",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
