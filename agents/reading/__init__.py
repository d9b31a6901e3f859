"""The one path from a file or a page to text.

Parsing runs in a process of its own. A thread would hold Python's lock and make streams stutter,
and could not be ended when a file takes too long.
"""

import subprocess
import sys
from pathlib import Path

import msgspec
from django.conf import settings

from hub.base.errors import Refusal

_PROGRAM = Path(__file__).with_name("formats.py")


class Reading(msgspec.Struct):
    text: str = ""
    image_type: str = ""  # if it is an image, which has no text
    cause: str = ""
    why: str = ""


def check_size(name: str, size: int) -> None:
    if size > settings.HUB_MAX_UPLOAD_BYTES:
        limit = f"{settings.HUB_MAX_UPLOAD_BYTES} bytes (HUB_MAX_UPLOAD_BYTES)"
        raise Refusal(413, "file_too_large", f"{name} is larger than {limit}.")


def read_file(name: str, data: bytes, *, page_type: str = "") -> Reading:
    """It waits, so call it from `database.file_pool` or a background task. Raises Refusal."""
    check_size(name, len(data))
    given = {"name": name, "page_type": page_type, "most_unpacked": settings.HUB_MAX_UNPACKED_BYTES}
    command = [sys.executable, "-P", str(_PROGRAM), msgspec.json.encode(given).decode()]
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=settings.HUB_READ_TIMEOUT, check=True
        )
        reading = msgspec.json.decode(done.stdout, type=Reading)
    except subprocess.TimeoutExpired:
        reading = Reading(
            cause="too_large",
            why=f"took over {settings.HUB_READ_TIMEOUT} s to read (HUB_READ_TIMEOUT)",
        )
    except subprocess.CalledProcessError as error:
        if error.returncode > 0:  # not the file's doing
            raise RuntimeError(error.stderr.decode(errors="replace")[-2000:]) from None
        reading = Reading(cause="damaged", why="is damaged")
    if reading.cause:
        raise Refusal(
            413 if reading.cause == "too_large" else 400,
            f"file_{reading.cause}",
            f"{name} {reading.why}.",
        )
    return reading


def read_text(name: str, data: bytes, *, page_type: str = "") -> str:
    reading = read_file(name, data, page_type=page_type)
    if reading.image_type:
        raise Refusal(400, "file_unsupported", f"{name} is an image, and has no text.")
    return reading.text
