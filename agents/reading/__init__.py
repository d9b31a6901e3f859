"""The one path from a file or a page to text.

Parsing runs in a process of its own. A thread would hold Python's lock and make streams stutter,
and could not be ended when a file takes too long.
"""

import os
import subprocess
import sys
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import msgspec
from django.conf import settings
from django.core.files import File

from hub.base import database
from hub.base.errors import Refusal

_PROGRAM = Path(__file__).with_name("formats.py")
_NICENESS = 10  # Streams come first, but a busy server still reads its files.


class Reading(msgspec.Struct):
    utf8: bytes = b""  # its text, which as a string could take four times the memory
    image_type: str = ""  # if it is an image, which has no text
    cause: str = ""
    why: str = ""

    def text(self, name: str, most_bytes: int | None = None) -> str:
        """Raises Refusal for an image."""
        if self.image_type:
            raise Refusal(400, "file_unsupported", f"{name} is an image, and has no text.")
        return self.utf8[:most_bytes].decode(errors="ignore")


def check_size(name: str, size: int) -> None:
    if size > settings.HUB_MAX_UPLOAD_BYTES:
        limit = f"{settings.HUB_MAX_UPLOAD_BYTES} bytes (HUB_MAX_UPLOAD_BYTES)"
        raise Refusal(413, "file_too_large", f"{name} is larger than {limit}.")


async def read_file_async(file: "File[bytes]", *, page_type: str = "") -> Reading:
    """Cancelling this ends the reader's process. Raises Refusal."""
    unwanted: Future[None] = Future()

    def read() -> Reading:
        return read_file(str(file.name), file.read(), page_type=page_type, unwanted=unwanted)

    try:
        return await database.file_pool.run(read)
    finally:
        unwanted.set_result(None)


def read_file(
    name: str, data: bytes, *, page_type: str = "", unwanted: Future[None] | None = None
) -> Reading:
    """It waits, until the file is read or `unwanted` is done. Raises Refusal."""
    check_size(name, len(data))
    given = {"name": name, "page_type": page_type, "most_unpacked": settings.HUB_MAX_UNPACKED_BYTES}
    reading = _run_reader(msgspec.json.encode(given).decode(), data, unwanted or Future())
    if reading.cause:
        status = 413 if reading.cause == "too_large" else 400
        raise Refusal(status, f"file_{reading.cause}", f"{name} {reading.why}.")
    return reading


def read_text(name: str, data: bytes) -> str:
    return read_file(name, data).text(name)


def _run_reader(arguments: str, data: bytes, unwanted: Future[None]) -> Reading:
    command, pipe = [sys.executable, "-P", str(_PROGRAM), arguments], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as reader:
        unwanted.add_done_callback(lambda _: reader.kill())
        with suppress(ProcessLookupError, PermissionError):
            os.setpriority(os.PRIO_PROCESS, reader.pid, _NICENESS)
        try:
            output, errors = reader.communicate(data, timeout=settings.HUB_READ_TIMEOUT)
        except subprocess.TimeoutExpired:
            reader.kill()
            limit = f"{settings.HUB_READ_TIMEOUT} s to read (HUB_READ_TIMEOUT)"
            return Reading(cause="too_large", why=f"took over {limit}")
    if reader.returncode > 0:  # This is not the file's doing.
        raise RuntimeError(errors.decode(errors="replace")[-2000:])
    if reader.returncode < 0:
        return Reading(cause="damaged", why="is damaged")
    return msgspec.msgpack.decode(output, type=Reading)
