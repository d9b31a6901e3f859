"""Every agent used to be open to user tokens. Those with tools or knowledge no longer are."""

from django.db import migrations


def open_plain_agents(apps, schema_editor):
    agents = apps.get_model("agents", "AgentInfo").objects.using(schema_editor.connection.alias)
    for agent in agents.filter(status=0).select_related("tenant").order_by("id"):
        configs = agent.configs if isinstance(agent.configs, dict) else {}
        if configs.get("tools") or configs.get("knowledge_bases"):
            print(
                f"\nAgent {agent.agent_id} of tenant {agent.tenant.name} has tools or knowledge, so it "
                "is now closed to user tokens. Name it in a token, or make it public in admin."
            )
        else:
            agents.filter(pk=agent.pk).update(public=True)


class Migration(migrations.Migration):
    dependencies = [("agents", "0002_public")]

    operations = [migrations.RunPython(open_plain_agents, migrations.RunPython.noop)]
