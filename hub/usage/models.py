from django.db import models
from django.utils import timezone

from hub.base.ids import ID_LENGTH
from hub.tenants.models import Tenant, User


class UsageEntry(models.Model):
    """One call to a vendor. It holds no text, and outlives the chat that caused it."""

    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    key_id = models.BigIntegerField(null=True)  # a number only: the key may be deleted
    agent_id = models.CharField(max_length=ID_LENGTH)
    purpose = models.CharField(max_length=16)  # "answer", or an errand such as "title"
    vendor = models.CharField(max_length=64)
    model = models.CharField(max_length=255)
    input_tokens = models.BigIntegerField(default=0)
    cached_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    reasoning_tokens = models.BigIntegerField(default=0)
    estimated = models.BooleanField(default=False)
    cost = models.BigIntegerField(null=True)  # see `money`; NULL is unknown
    currency = models.CharField(max_length=3, blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "hub_usage"
        indexes = [models.Index(fields=["tenant", "created"], name="idx_usage_tenant_time")]

    def __str__(self) -> str:
        return f"{self.input_tokens} in, {self.output_tokens} out{' (estimated)' * self.estimated}"
