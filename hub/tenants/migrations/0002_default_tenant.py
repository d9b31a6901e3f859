from django.db import migrations


def create_default_tenant(apps, schema_editor):
    """Tenant 1 and user 1, which own the rows of fixtures/agents.json."""
    apps.get_model("tenants", "Tenant").objects.create(pk=1, name="default")
    apps.get_model("tenants", "User").objects.create(pk=1, tenant_id=1, name="")


class Migration(migrations.Migration):
    dependencies = [("tenants", "0001_initial")]
    operations = [migrations.RunPython(create_default_tenant, migrations.RunPython.noop)]
