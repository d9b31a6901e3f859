from django.db import models
from django.utils import timezone

from hub.base.ids import ID_LENGTH, new_id
from hub.tenants.models import OwnedRow, User
from hub.usage.models import UsageEntry
from sessions.models import SessionInfo


class State(models.TextChoices):
    RUNNING = "running"
    WAITING = "waiting"
    COMPLETED = "completed"
    STOPPED = "stopped"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


# A turn in one of these states has not ended, and holds its session's claim.
ACTIVE = (State.RUNNING, State.WAITING)
# A running turn has this in place of a worker while any process may take it up.
NO_WORKER = ""


class CallState(models.TextChoices):
    WAITING = "waiting"  # It needs somebody's approval.
    QUEUED = "queued"  # It will run once no call of its step is waiting.
    RUNNING = "running"
    PENDING = "pending"  # The caller declared the tool, and has not sent its result.
    COMPLETED = "completed"
    FAILED = "failed"
    DENIED = "denied"
    CANCELLED = "cancelled"  # Its turn ended before it began.
    UNKNOWN = "unknown"  # It began, and may or may not have taken effect.


class Exchange(OwnedRow):
    """A question with one answer to it."""

    session_id = models.CharField(max_length=ID_LENGTH)
    chat_id = models.CharField(max_length=ID_LENGTH)
    question = models.TextField(null=True)
    answer = models.TextField(null=True)
    # These hold the JSON that another program wrote, if that was more than the text above.
    request_content = models.TextField(null=True)
    response_content = models.TextField(null=True)
    inputs = models.JSONField(null=True)  # This is what came with the question, such as its files.
    # This has the messages of that JSON, without their images.
    flat_content = models.JSONField(null=True)
    state = models.CharField(max_length=12, choices=State, default=State.COMPLETED)
    version = models.PositiveIntegerField(default=1)
    rating = models.CharField(max_length=4, blank=True)  # "up" or "down"
    comment = models.TextField(blank=True)
    rated_at = models.DateTimeField(null=True, db_index=True)
    # This run made the answer. There is no constraint, because the run points back at the chat.
    run = models.ForeignKey(
        "Run", models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False
    )

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.chat_id


class ChatInfo(Exchange):
    """A round of a session, with its current answer. Rounds are in the order of their `id`."""

    session_ref = models.ForeignKey(
        SessionInfo, models.CASCADE, verbose_name="session", related_name="chats", db_index=False
    )
    node_id = models.CharField(max_length=ID_LENGTH, blank=True)
    versions = models.PositiveIntegerField(default=1)
    # This differs from `run` during a re-answer, and after one that did not replace the answer.
    last_run_id = models.CharField(max_length=32, null=True)
    imported = models.BooleanField(default=False)
    # This is the id that the program which wrote the round gave it.
    round_id = models.CharField(max_length=ID_LENGTH, null=True)
    remark = models.CharField(max_length=500, null=True)
    creator = models.CharField(max_length=ID_LENGTH, blank=True)
    deleted_at = models.DateTimeField(null=True, db_index=True)
    # This is 1 if the chat counts as context. It is indexed, so that failed chats never slow a
    # read.
    is_round = models.GeneratedField(
        expression=models.Case(
            models.When(status=0, state="completed", then=1),
            models.When(status=0, state="stopped", answer__gt="", then=1),
            default=0,
        ),
        output_field=models.SmallIntegerField(),
        db_persist=True,
    )

    class Meta:
        db_table = "chat_info"
        verbose_name = "chat"
        constraints = [
            models.UniqueConstraint(fields=["tenant", "chat_id", "alive"], name="idx_chat_id"),
            models.UniqueConstraint(
                fields=["round_id", "session_ref", "node_id"], name="uniq_round"
            ),
        ]
        indexes = [
            models.Index(
                fields=["session_ref", "node_id", "is_round", "id"], name="idx_chat_rounds"
            ),
            models.Index(fields=["session_ref", "status", "id"], name="idx_chat_session"),
            models.Index(fields=["user", "is_round", "id"], name="idx_chat_user"),
        ]


class ChatHisInfo(Exchange):
    """An earlier answer, which a re-answer replaced."""

    chat_his_id = models.CharField(max_length=ID_LENGTH, default=new_id)
    chat_ref = models.ForeignKey(ChatInfo, models.CASCADE, related_name="earlier")

    class Meta:
        db_table = "chat_his_info"
        verbose_name = "earlier answer"
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "chat_his_id", "alive"], name="idx_chat_his_id"
            )
        ]


class Run(models.Model):
    """A turn's row. Whatever becomes of the turn, the chat's good answer is safe."""

    id = models.CharField(primary_key=True, max_length=32, default=new_id)
    chat_ref = models.ForeignKey(ChatInfo, models.CASCADE, related_name="runs")
    state = models.CharField(max_length=12, choices=State, default=State.RUNNING)
    # This names the session and node until the run ends, and is then NULL. It is unique, so only
    # one turn runs there at a time.
    claim = models.CharField(max_length=ID_LENGTH + 21, null=True, unique=True)
    # This is the process that runs it. It is NULL while the turn waits, and once it has ended.
    worker = models.CharField(max_length=32, null=True, db_index=True)
    # Every commit of a turn's progress replaces this, and counts only if it found the one that it
    # expected. So a process that has lost the turn can write nothing.
    revision = models.BigIntegerField(default=0, db_default=0)
    # Until it ends, this is what another process needs in order to go on with it.
    request = models.TextField(null=True)
    recover = models.BooleanField(default=False, db_default=False)
    restarts = models.PositiveSmallIntegerField(default=0, db_default=0)
    resumed = models.DateTimeField(null=True)  # This is when its last wait for approval ended.
    # This is false only if no listener can have seen any of the open output.
    output_shown = models.BooleanField(default=True, db_default=True)
    # For each time that a step's output was withdrawn, this has the offset that was kept.
    resets = models.JSONField(null=True)
    # For each wait for approval, this has the `part_count` and the `usage` up to then.
    pauses = models.JSONField(null=True)
    stop_requested = models.BooleanField(default=False)
    background = models.BooleanField(default=False)
    idempotency_key = models.CharField(max_length=64, null=True, unique=True)
    request_digest = models.CharField(max_length=64, blank=True)
    protocol_data = models.JSONField(null=True)
    # Limits use these: whose run it is, and how much of their budgets it reserves.
    key_id = models.BigIntegerField(null=True)
    user_id = models.BigIntegerField()
    reserved_tokens = models.BigIntegerField(default=0)
    reserved_cost = models.BigIntegerField(default=0)
    reserved_currency = models.CharField(max_length=3, blank=True)
    # This is counted as usage if the run's process dies.
    estimated_input = models.BigIntegerField(default=0)
    # Text is here only while the chat does not hold it: nothing is stored twice.
    question = models.TextField(null=True)
    answer = models.TextField(null=True)
    reasoning = models.TextField(blank=True)
    sources = models.JSONField(null=True)
    # Its parts below this position are rows. An answer of text alone has none.
    part_count = models.PositiveIntegerField(default=0, db_default=0)
    # After a caller's tool result a new run goes on with the answer, whose first parts are these runs'.
    earlier_runs = models.JSONField(null=True)
    inherited_parts = models.PositiveIntegerField(default=0, db_default=0)
    draft = models.TextField(null=True)  # These are the later parts, as of the last checkpoint.
    agent_id = models.CharField(max_length=ID_LENGTH)
    agent_version = models.PositiveIntegerField(null=True)
    # This repeats the chat's tenant, so that statistics need no join.
    tenant_id = models.BigIntegerField()
    vendor = models.CharField(max_length=64)
    model = models.CharField(max_length=255)
    finish_reason = models.CharField(max_length=64, blank=True)
    error_code = models.CharField(max_length=32, blank=True)
    error_message = models.TextField(blank=True)
    # This has the vendor's own words, and is shown only in admin.
    error_detail = models.TextField(blank=True)
    usage = models.ForeignKey(
        UsageEntry,
        models.DO_NOTHING,
        null=True,
        related_name="+",
        db_constraint=False,
        db_index=False,
    )
    earlier_usage = models.JSONField(null=True)  # This sums its ledger entries before that one.
    started = models.DateTimeField(default=timezone.now)
    ended = models.DateTimeField(null=True, db_index=True)
    first_token_ms = models.PositiveIntegerField(null=True)
    facts = models.JSONField(null=True)  # The receipt is made from these.

    class Meta:
        db_table = "chat_run"

    def __str__(self) -> str:
        return self.id

    @property
    def total_usage(self) -> UsageEntry | None:
        """The sum of its ledger entries, as one that is not saved."""
        if self.usage and self.earlier_usage:
            return UsageEntry(**self.earlier_usage).plus(self.usage)
        return self.usage


class Part(models.Model):
    """One part of an answer. `chats.store.parts` reads and writes these."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    position = models.PositiveIntegerField()
    chat = models.ForeignKey(ChatInfo, models.CASCADE, related_name="parts")
    data = models.TextField()
    files = models.TextField(null=True)  # A result's images are large, and only a model needs them.
    created = models.DateTimeField(default=timezone.now)
    # Only a tool call has the columns below. A fork's copy of a call has no key here, as it is the
    # same call.
    key = models.CharField(max_length=32, null=True, unique=True)
    state = models.CharField(max_length=12, choices=CallState, null=True)
    approval = models.CharField(max_length=5, null=True, db_index=True)
    tenant_id = models.BigIntegerField(null=True)
    # By this, a caller's result finds its call. See `chats.pipeline.stateless_loops`.
    history_digest = models.CharField(max_length=64, null=True, db_index=True)

    class Meta:
        db_table = "chat_part"
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="uniq_part")]
        indexes = [models.Index(fields=["state", "tenant_id", "id"], name="idx_part_state")]

    def __str__(self) -> str:
        return f"part {self.position} of run {self.run_id}"


class ToolCall(Part):
    """This gives the parts that are tool calls a page and permissions of their own in admin."""

    class Meta:
        proxy = True
        default_permissions = ("view",)
        permissions = [("decide_toolcall", "Can approve or deny tool calls")]


class Attachment(models.Model):
    id = models.CharField(primary_key=True, max_length=32, default=new_id)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    chats = models.ManyToManyField(ChatInfo, related_name="attachments")
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    image_type = models.CharField(max_length=16, blank=True)
    created = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        db_table = "chat_attachment"

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> str:
        return f"attachments/{self.pk}"

    @property
    def text_path(self) -> str:
        return f"{self.path}.txt"

    def as_input(self) -> dict[str, object]:
        return {"id": self.pk, "name": self.name, "is_image": bool(self.image_type)}


class StorageCharge(models.Model):
    """The bytes that strangers have stored in one chat with its versions, one session or one file."""

    user_id = models.BigIntegerField(db_index=True)
    chat = models.OneToOneField(ChatInfo, models.CASCADE, null=True, related_name="charge")
    session = models.OneToOneField(SessionInfo, models.CASCADE, null=True, related_name="+")
    attachment = models.OneToOneField(Attachment, models.CASCADE, null=True, related_name="+")
    size = models.BigIntegerField()

    class Meta:
        db_table = "chat_storage_charge"

    def __str__(self) -> str:
        return f"{self.size} bytes"


class StorageTotal(models.Model):
    """An upper bound on the sum of a user's charges.

    It is counted again only when it reaches the quota.
    """

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    size = models.BigIntegerField(default=0)

    class Meta:
        db_table = "chat_storage_total"

    def __str__(self) -> str:
        return f"{self.size} bytes"


class Summary(models.Model):
    """A summary of a node's rounds, up to and including the chat whose `id` is `up_to`."""

    session = models.ForeignKey(
        SessionInfo, models.CASCADE, related_name="summaries", db_index=False
    )
    node_id = models.CharField(max_length=ID_LENGTH, blank=True)
    up_to = models.BigIntegerField()
    text = models.TextField()

    class Meta:
        db_table = "chat_summary"
        constraints = [models.UniqueConstraint(fields=["session", "node_id"], name="uniq_summary")]

    def __str__(self) -> str:
        return f"up to {self.up_to}"


class Worker(models.Model):
    """A server process that has turns to run. Its beat rises for as long as it lives."""

    id = models.CharField(primary_key=True, max_length=32)
    beat = models.BigIntegerField()

    class Meta:
        db_table = "chat_worker"

    def __str__(self) -> str:
        return self.id


class HourlyFigures(models.Model):
    """The sums of the runs that ended in one hour."""

    hour = models.DateTimeField()
    tenant_id = models.BigIntegerField()
    agent_id = models.CharField(max_length=ID_LENGTH)
    turns = models.BigIntegerField()
    errors = models.BigIntegerField()
    first_tokens = models.BigIntegerField()  # This counts the runs that had a first token.
    first_token_ms = models.BigIntegerField()
    tokens = models.BigIntegerField()

    class Meta:
        db_table = "chat_figures"
        constraints = [
            models.UniqueConstraint(fields=["hour", "tenant_id", "agent_id"], name="uniq_figures")
        ]

    def __str__(self) -> str:
        return f"{self.agent_id} at {self.hour}"
