import secrets

from django.db import models

from hub.base.ids import ID_LENGTH
from hub.tenants.models import OwnedRow


def new_revision() -> int:
    # Random, not counted: after a backup is restored, a counter would give old numbers again.
    return secrets.randbits(63)


class SessionInfo(OwnedRow):
    session_id = models.CharField(max_length=ID_LENGTH)
    session_name = models.CharField("name", max_length=4000, null=True, blank=True)
    agent_id = models.CharField("agent", max_length=ID_LENGTH, blank=True)
    # Replaced by every write that changes the session's rounds.
    revision = models.BigIntegerField(default=new_revision, db_default=0, editable=False)

    class Meta:
        db_table = "session_info"
        verbose_name = "session"
        constraints = [
            models.UniqueConstraint(fields=["tenant", "session_id", "alive"], name="idx_session_id")
        ]
        indexes = [models.Index(fields=["user", "status", "updated"], name="idx_session_user")]

    def __str__(self) -> str:
        return self.session_name or self.session_id
