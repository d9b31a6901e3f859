from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from pydantic import BaseModel, Field
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request

from agents.extraction import check_size
from chats.models import Attachment
from chats.store.attachments import (
    access_attachments,
    add_attachment,
    delete_attachments,
    require_whole,
)
from hub.api.bodies import refuse_unknown_fields
from hub.api.schema import documented
from hub.api.views import ApiView, UserView, download, json_response
from hub.base.errors import invalid
from hub.base.http import Later, Stream

UPLOAD = {
    "multipart/form-data": {
        "type": "object",
        "properties": {"file": {"type": "string", "format": "binary"}},
        "required": ["file"],
    }
}


class TakesUpload(ApiView):
    parser_classes = [MultiPartParser]

    @classmethod
    def body_limit(cls) -> tuple[int, str]:
        return (
            settings.HUB_MAX_UPLOAD_BYTES + 2**16,
            "HUB_MAX_UPLOAD_BYTES, with the form around it",
        )

    @property
    def upload(self) -> "UploadedFile[bytes]":
        files = self.request.FILES.getlist("file")
        if len(files) != 1:
            raise invalid("file", "send one file in a multipart form, under this name")
        refuse_unknown_fields(self.request.data, ["file"])
        upload: UploadedFile[bytes] = files[0]
        check_size(str(upload.name), upload.size or 0)
        return upload


class File(BaseModel):
    id: str = Field(description="For a chat's `attachments`.")
    name: str
    size: int
    is_image: bool


class Files(TakesUpload, UserView):
    tag = "Chats"

    @documented("Upload an attachment", {201: File}, body=UPLOAD)
    def post(self, request: Request) -> Later:
        """It is read at once, so one that cannot be is refused here, with the cause."""
        upload = self.upload
        caller = self.caller

        async def add() -> HttpResponse:
            with upload:
                added = await add_attachment(caller, upload)
            is_image = bool(added.image_type)
            described = File(id=added.pk, name=added.name, size=added.size, is_image=is_image)
            return json_response(described, 201)

        return Later(add, uses_body=True)


class OneFile(UserView):
    tag = "Chats"

    @documented("Download an attachment", {(200, "application/octet-stream"): bytes})
    def get(self, request: Request, id: str) -> Stream:
        [attachment] = access_attachments(self.caller, [id])
        require_whole(attachment)

        def pieces() -> Iterator[Any]:
            with default_storage.open(attachment.path) as file:
                yield from file.chunks()

        return download(pieces(), attachment.name, "application/octet-stream")

    @documented("Delete an attachment for good", {204: None})
    def delete(self, request: Request, id: str) -> HttpResponse:
        [attachment] = access_attachments(self.caller, [id])
        delete_attachments(Attachment.objects.filter(pk=attachment.pk))
        return HttpResponse(status=204)
