from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("tenants", "0002_default_tenant")]

    operations = [
        migrations.AlterModelOptions(
            name="user", options={"permissions": [("use_chat_page", "Can use the chat page")]}
        ),
    ]
