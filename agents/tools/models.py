from django.core.validators import RegexValidator
from django.db import models

from hub.tenants.models import DEFAULT_TENANT_ID, Tenant


class ToolServer(models.Model):
    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="+", default=DEFAULT_TENANT_ID)
    name = models.CharField(
        max_length=20,
        validators=[RegexValidator(r"^[a-z][a-z0-9-]*\Z", "Use lower-case letters, digits and -.")],
        help_text="Agents name its tools as name/tool.",
    )
    base_url = models.CharField("URL", max_length=500, help_text="Of its streamable HTTP endpoint.")
    encrypted_key = models.TextField(blank=True, editable=False)
    # These are the tools as they were last listed, by name. A turn does not list them again, so the
    # server cannot change a description without an admin seeing it.
    tools = models.JSONField(default=dict, editable=False)

    class Meta:
        db_table = "hub_tool_server"
        verbose_name = "MCP server"
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="uniq_tool_server")]

    def __str__(self) -> str:
        return self.name
