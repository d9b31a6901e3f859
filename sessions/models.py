import secrets
from typing import Any

from django.db import models

from hub.base.ids import ID_LENGTH
from hub.tenants.models import OwnedRow

_MOST_NODES = 32  # the others follow the session's own revision, and so miss the cache more often


def new_revision() -> int:
    # Random, not counted: after a backup is restored, a counter would give old numbers again.
    return secrets.randbits(53)


class SessionInfo(OwnedRow):
    session_id = models.CharField(max_length=ID_LENGTH)
    session_name = models.CharField("name", max_length=4000, null=True, blank=True)
    agent_id = models.CharField("agent", max_length=ID_LENGTH, blank=True)
    named_by_person = models.BooleanField(default=False, editable=False)
    title_asked = models.BooleanField(default=False, editable=False)  # of a model, which is once
    deleted_at = models.DateTimeField(null=True, db_index=True, editable=False)
    # Replaced by every write that changes the session's rounds.
    revision = models.BigIntegerField(default=new_revision, editable=False)
    # The revision of each node's last write, so that a write to one leaves the others' caches good.
    node_revisions = models.JSONField(default=list, editable=False)

    class Meta:
        db_table = "session_info"
        verbose_name = "session"
        constraints = [
            models.UniqueConstraint(fields=["tenant", "session_id", "alive"], name="idx_session_id")
        ]
        indexes = [
            models.Index(fields=["user", "status", "updated"], name="idx_session_user"),
            models.Index(fields=["tenant", "status", "updated"], name="idx_session_retention"),
        ]

    def __str__(self) -> str:
        return self.session_name or self.session_id

    def revision_of(self, node_id: str) -> int:
        """A number that changes whenever this node's rounds do."""
        return int(dict(self.node_revisions).get(node_id, self.revision))

    def next_revisions(self, node_id: str | None) -> dict[str, Any]:
        """The columns to set with a write to this node, or with None to all nodes."""
        revision = new_revision()
        if node_id is None:
            return {"revision": revision, "node_revisions": []}
        others = [pair for pair in self.node_revisions if pair[0] != node_id]
        return {
            "revision": revision,
            "node_revisions": [*others[-_MOST_NODES:], [node_id, revision]],
        }
