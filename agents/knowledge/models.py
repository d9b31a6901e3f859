from pathlib import Path

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from hub.base.ids import new_id, new_revision
from hub.tenants.models import DEFAULT_TENANT_ID, Tenant
from vendors import vendor_named


class KnowledgeBase(models.Model):
    id = models.CharField(primary_key=True, max_length=32, default=new_id, editable=False)
    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="+", default=DEFAULT_TENANT_ID)
    name = models.CharField(max_length=255)
    embedding_vendor = models.CharField(
        max_length=64, blank=True, help_text="Empty searches by keywords alone."
    )
    embedding_model = models.CharField(max_length=255, blank=True)
    # This is replaced whenever the set of ready documents changes, so that each host updates its
    # index.
    revision = models.BigIntegerField(default=new_revision, editable=False)
    created = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        db_table = "hub_knowledge_base"

    def __str__(self) -> str:
        return self.name

    @property
    def index_folder(self) -> Path:
        return Path(settings.HUB_DATA_DIR, "index", self.pk)

    def clean(self) -> None:
        if bool(self.embedding_vendor) != bool(self.embedding_model):
            raise ValidationError(
                {"embedding_model": "Give both a vendor and a model, or neither."}
            )
        if self.embedding_vendor and not vendor_named(self.embedding_vendor).embedding_batch:
            raise ValidationError({"embedding_vendor": "This vendor has no embeddings."})


class Document(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        INDEXING = "indexing"
        READY = "ready"
        FAILED = "failed"

    id = models.CharField(primary_key=True, max_length=32, default=new_id, editable=False)
    base = models.ForeignKey(
        KnowledgeBase, models.CASCADE, related_name="documents", verbose_name="knowledge base"
    )
    name = models.CharField(max_length=255)
    size = models.BigIntegerField()
    state = models.CharField(max_length=8, choices=State, default=State.QUEUED)
    progress = models.PositiveSmallIntegerField("per cent", default=0)
    error = models.TextField(blank=True)
    # This is replaced each time that the document is indexed.
    edition = models.BigIntegerField(default=new_revision)
    created = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        db_table = "hub_document"

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> str:
        return f"documents/{self.pk}"


class Passage(models.Model):
    document = models.ForeignKey(Document, models.CASCADE, related_name="passages")
    text = models.TextField()
    vector = models.BinaryField(null=True)  # little-endian float32, of length 1

    class Meta:
        db_table = "hub_passage"

    def __str__(self) -> str:
        return self.text[:50]
