from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from hub.base.ids import ID_LENGTH, validate_id
from hub.base.models import Row

DEFAULT_TENANT_ID = 1
DEFAULT_USER_ID = 1


class Tenant(models.Model):
    name = models.CharField(max_length=ID_LENGTH, unique=True, validators=[validate_id])
    webhook_url = models.CharField(
        "webhook URL", max_length=500, blank=True, help_text="Told when a background turn ends."
    )
    encrypted_webhook_secret = models.TextField(blank=True, editable=False)
    retention_days = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(36_500)],
        help_text="A session that has been idle this long is deleted. Empty keeps all for good.",
    )
    created = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        db_table = "hub_tenant"

    def __str__(self) -> str:
        return self.name


class User(models.Model):
    """One of a tenant's own users, known to the hub by the name that the tenant's app gives.

    The tenant's default user has no name, and neither has the one that callers with no key share.
    """

    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="users", db_index=False)
    name = models.CharField(max_length=ID_LENGTH, blank=True)
    anonymous = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        db_table = "hub_user"
        constraints = [
            models.UniqueConstraint(fields=["tenant", "name", "anonymous"], name="uniq_user_name")
        ]
        permissions = [("use_chat_page", "Can use the chat page")]

    def __str__(self) -> str:
        return self.name or ("(anonymous)" if self.anonymous else "(default user)")


class ApiKey(models.Model):
    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="keys")
    name = models.CharField(max_length=255, blank=True, help_text="What uses this key.")
    prefix = models.CharField("begins with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    active = models.BooleanField(default=True, help_text="Clear this to revoke the key.")
    created = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        db_table = "hub_api_key"
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.prefix}…"


class OwnedRow(Row):
    tenant = models.ForeignKey(
        Tenant,
        models.PROTECT,
        related_name="+",
        db_index=False,
        default=DEFAULT_TENANT_ID,
        db_default=DEFAULT_TENANT_ID,
    )
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        abstract = True
