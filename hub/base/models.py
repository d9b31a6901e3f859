from django.db import models
from django.db.models.functions import Now
from django.utils import timezone


class Status(models.IntegerChoices):
    NORMAL = 0
    DELETED = 1


class Row(models.Model):
    """The columns that agent_info, session_info, chat_info and chat_his_info share."""

    status = models.IntegerField(choices=Status, default=Status.NORMAL, db_default=0)
    created = models.DateTimeField(default=timezone.now, db_default=Now(), editable=False)
    updated = models.DateTimeField(default=timezone.now, db_default=Now(), editable=False)
    # This is 1, or NULL once deleted. In a unique key it frees a deleted row's id for use again,
    # which a partial index would do if MySQL had them.
    alive = models.GeneratedField(
        expression=models.Case(models.When(status=0, then=1)),
        output_field=models.SmallIntegerField(),
        db_persist=True,
        null=True,
    )

    class Meta:
        abstract = True


class Installation(models.Model):
    """One row, written by the first start. While it is there, nothing is seeded again."""

    secret_fingerprint = models.CharField(max_length=64)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "hub_installation"

    def __str__(self) -> str:
        return f"installed {self.created:%Y-%m-%d}"


class PendingJob(models.Model):
    name = models.CharField(max_length=255)
    args = models.JSONField()
    due = models.DateTimeField(default=timezone.now, db_index=True)
    tries = models.PositiveSmallIntegerField(default=0)
    running = models.BooleanField(default=False, db_default=False)

    class Meta:
        db_table = "hub_job"

    def __str__(self) -> str:
        return f"{self.name}{tuple(self.args)}"


class ImportProgress(models.Model):
    """How far one table of one source has been copied."""

    id = models.CharField(primary_key=True, max_length=64)
    last_id = models.BigIntegerField(default=0)

    class Meta:
        db_table = "hub_import_progress"

    def __str__(self) -> str:
        return f"up to {self.last_id}"
