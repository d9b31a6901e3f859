from typing import Any

from django.db import models
from django.utils import timezone

from hub.base.ids import ID_LENGTH, new_revision
from hub.tenants.models import OwnedRow

_MAX_NODES = 32


class SessionInfo(OwnedRow):
    session_id = models.CharField(max_length=ID_LENGTH)
    session_name = models.CharField("name", max_length=4000, null=True, blank=True)
    agent_id = models.CharField("agent", max_length=ID_LENGTH, blank=True)
    pinned = models.BooleanField(default=False)
    archived = models.BooleanField(default=False)
    # This is the metadata of an OpenAI conversation.
    metadata = models.JSONField(null=True, editable=False)
    # This stays true after the summaries are deleted.
    has_summaries = models.BooleanField(default=False, editable=False)
    has_tool_calls = models.BooleanField(default=False, db_default=False, editable=False)
    imported = models.BooleanField(default=False, editable=False)
    named_by_person = models.BooleanField(default=False, editable=False)
    # Its user was named by OpenAI's `user`, so a key that names nobody reaches it under /v1.
    user_named_in_body = models.BooleanField(null=True, editable=False)
    # A model is asked for a title only once.
    title_asked = models.BooleanField(default=False, editable=False)
    deleted_at = models.DateTimeField(null=True, db_index=True, editable=False)
    # Each of the nodes last written to has a revision of its own, which every write replaces.
    node_revisions = models.JSONField(default=list, editable=False)
    # All nodes that are not listed above share this revision.
    revision = models.BigIntegerField(default=new_revision, editable=False)

    class Meta:
        db_table = "session_info"
        verbose_name = "session"
        constraints = [
            models.UniqueConstraint(fields=["tenant", "session_id", "alive"], name="idx_session_id")
        ]
        indexes = [
            models.Index(
                fields=["user", "status", "archived", "updated", "id"], name="idx_session_user"
            ),
            models.Index(fields=["tenant", "status", "updated"], name="idx_session_retention"),
        ]

    def __str__(self) -> str:
        return self.session_name or self.session_id

    def revision_of(self, node_id: str) -> int:
        """Return a number that changes whenever this node's rounds do."""
        return int(dict(self.node_revisions).get(node_id, self.revision))

    def next_revisions(self, node_id: str | None) -> dict[str, Any]:
        """Return the columns to set with a write to this node, or to all nodes if it is None.

        `updated` is among them, as a turn tells by it whether anything was written meanwhile.
        """
        if node_id is None:
            return {"revision": new_revision(), "node_revisions": [], "updated": timezone.now()}
        listed = [pair for pair in self.node_revisions if pair[0] != node_id]
        listed.append([node_id, new_revision()])
        # A node that drops off the list must not fall back to a revision that it had before.
        others = new_revision() if len(listed) > _MAX_NODES else self.revision
        return {
            "revision": others,
            "node_revisions": listed[-_MAX_NODES:],
            "updated": timezone.now(),
        }
