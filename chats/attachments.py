"""A user's files: the bytes and their text in Django's storage, and a row that says whose they are."""

import base64
import binascii
import mimetypes
from datetime import timedelta

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils import timezone

from agents.reading import read_file
from chats.models import Attachment
from hub.base import background
from hub.base.errors import invalid, not_found
from hub.base.jsonstream import batches
from hub.tenants.access import Caller


def add_attachment(caller: Caller, name: str, data: bytes) -> Attachment:
    """On `database.file_pool`. Raises Refusal, and stores nothing, for a file that cannot be read."""
    reading = read_file(name, data)
    attachment = Attachment(
        user_id=caller.user_id, name=name[-255:], size=len(data), image_type=reading.image_type
    )
    attachment.save(force_insert=True)  # first, so that no file is ever without a row
    default_storage.save(attachment.path, ContentFile(data))
    if reading.text:
        default_storage.save(attachment.text_path, ContentFile(reading.text.encode()))
    return attachment


def access_attachments(caller: Caller, ids: list[str]) -> list[Attachment]:
    found = Attachment.objects.filter(user=caller.user_id).in_bulk(ids) if ids else {}
    if not found.keys() >= set(ids):
        raise not_found("file")
    return [found[pk] for pk in dict.fromkeys(ids)]


def beginning_of(attachment: Attachment, most_bytes: int) -> tuple[str, bool]:
    """Its text, and whether there is more."""
    with default_storage.open(attachment.text_path) as file:
        data = file.read(most_bytes + 1)
    return data[:most_bytes].decode(errors="ignore"), len(data) > most_bytes


def as_data_url(attachment: Attachment) -> str:
    with default_storage.open(attachment.path) as file:
        return f"data:{attachment.image_type};base64,{base64.b64encode(file.read()).decode()}"


def from_data_url(url: str) -> tuple[str, bytes]:
    """A name for it, and its bytes."""
    head, _, content = url.partition(",")
    suffix = mimetypes.guess_extension(head.removeprefix("data:").partition(";")[0]) or ""
    try:
        return f"attachment{suffix}", base64.b64decode(content, validate=True)
    except (binascii.Error, ValueError):
        raise invalid("file", "a data: URL must be in base64") from None


def delete_attachments(attachments: QuerySet[Attachment]) -> int:
    """For good, and at once. The files go first, so that a failure leaves a row to try again by."""
    count = 0
    for batch in batches(attachments):
        for attachment in batch:
            default_storage.delete(attachment.path)
            default_storage.delete(attachment.text_path)
        Attachment.objects.filter(pk__in=[attachment.pk for attachment in batch]).delete()
        count += len(batch)
    return count


@background.app.task
def purge_unattached() -> None:
    """Those that no chat ever used, and those whose chats have been purged."""
    cutoff = timezone.now() - timedelta(days=max(1, settings.HUB_PURGE_AFTER_DAYS))
    delete_attachments(Attachment.objects.filter(created__lte=cutoff, chats=None))
