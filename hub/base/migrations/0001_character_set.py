from django.db import migrations


def use_utf8mb4(apps, schema_editor):
    """Tables take the database's character set, and a utf8mb3 one cannot hold an emoji."""
    if schema_editor.connection.vendor == "mysql":
        schema_editor.execute("ALTER DATABASE CHARACTER SET utf8mb4 COLLATE utf8mb4_bin")


class Migration(migrations.Migration):
    atomic = False
    run_before = [
        ("contenttypes", "0001_initial"),
        ("sessions", "0001_initial"),
        ("tenants", "0001_initial"),
    ]
    operations = [migrations.RunPython(use_utf8mb4, migrations.RunPython.noop)]
