"""One taxonomy for every vendor's failures."""

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import Any

import msgspec

from vendors.transport.surrogates import well_formed


class Kind(StrEnum):
    NOT_CONFIGURED = "not_configured"
    AUTH = "auth"
    QUOTA = "quota"
    RATE_LIMIT = "rate_limit"
    MODEL_NOT_FOUND = "model_not_found"
    CONTEXT_OVERFLOW = "context_overflow"
    CONTENT_FILTER = "content_filter"
    BAD_REQUEST = "bad_request"
    TIMEOUT = "timeout"
    UNAVAILABLE = "unavailable"
    BAD_STREAM = "bad_stream"


_MESSAGES = {
    Kind.NOT_CONFIGURED: "The vendor's address does not serve chats. Check its base URL.",
    Kind.AUTH: "The vendor refused the hub's key.",
    Kind.QUOTA: "The vendor account has no credit or quota left.",
    Kind.RATE_LIMIT: "The vendor's rate limit was reached. Try again shortly.",
    Kind.MODEL_NOT_FOUND: "The vendor does not have this agent's model.",
    Kind.CONTEXT_OVERFLOW: "The question is too long for the model.",
    Kind.CONTENT_FILTER: "The vendor's content filter blocked the question or the answer.",
    Kind.BAD_REQUEST: "The vendor refused the request. Check the agent's settings.",
    Kind.TIMEOUT: "The vendor did not answer in time.",
    Kind.UNAVAILABLE: "The vendor cannot be reached, or has a fault.",
    Kind.BAD_STREAM: "The vendor's answer broke off or could not be read.",
}

_KIND_OF_STATUS = {
    401: Kind.AUTH,
    402: Kind.QUOTA,
    403: Kind.AUTH,
    404: Kind.NOT_CONFIGURED,  # The address is wrong. A missing model is recognised by the body.
    405: Kind.NOT_CONFIGURED,
    408: Kind.TIMEOUT,
    413: Kind.CONTEXT_OVERFLOW,
    429: Kind.RATE_LIMIT,
    504: Kind.TIMEOUT,
}

# Parsing a vendor's JSON can raise any of these.
UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

# These are looked for in an error's code, type and message. The first match wins.
ErrorPatterns = Sequence[tuple[Kind, str]]

_COMMON_PATTERNS: ErrorPatterns = (
    (Kind.QUOTA, r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded"),
    (Kind.MODEL_NOT_FOUND, r"model_not_found|model \S+ (does not exist|not found)"),
    (Kind.CONTEXT_OVERFLOW, r"context_length_exceeded|maximum context length|prompt is too long"),
    (Kind.CONTENT_FILTER, r"content_filter|content_policy_violation"),
    (Kind.RATE_LIMIT, r"rate_limit|slow_down"),
    (Kind.AUTH, r"invalid_api_key"),
)


class VendorError(Exception):
    """`message` is fit for users. `detail` is for operators: vendors put account ids in theirs."""

    def __init__(self, kind: Kind, detail: str = "", *, message: str = "") -> None:
        self.kind = kind
        self.message = message or _MESSAGES[kind]
        self.detail = detail
        self.retryable = kind in (Kind.RATE_LIMIT, Kind.UNAVAILABLE)
        self.retry_after: float | None = None
        self.broke_off = False  # The vendor began its response, and did not end it properly.
        super().__init__(f"{self.message} {detail}".strip())


class ErrorResponse(Exception):
    """A response whose status is not a success, with as much of its body as was read."""

    def __init__(self, status: int, headers: Mapping[str, str], body: bytes) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status
        self.headers = headers
        self.body = body


def classify(
    error: Any, *, error_patterns: ErrorPatterns, key: str, status: int = 200
) -> VendorError:
    """Name the failure behind an `error` value, from a response's body or from inside a stream."""
    if isinstance(error, Mapping):
        error = " ".join(
            str(error[part]) for part in ("code", "type", "message") if error.get(part)
        )
    text = str(error)
    if key:
        text = text.replace(key, "***")
    text = well_formed(text[:1000])
    patterns = (*error_patterns, *_COMMON_PATTERNS)
    kinds = (kind for kind, pattern in patterns if re.search(pattern, text, re.I))
    return VendorError(next(kinds, _kind_of_status(status)), f"HTTP {status}: {text}")


def classify_response(
    response: ErrorResponse, *, error_patterns: ErrorPatterns, key: str
) -> VendorError:
    try:
        body = msgspec.json.decode(response.body, type=dict[str, Any])
    except UNREADABLE:  # The body may be a proxy's HTML page, for example.
        body = {"error": response.body.decode(errors="replace")}
    error = classify(
        body.get("error") or body, error_patterns=error_patterns, key=key, status=response.status
    )
    # A gateway reported this timeout before the hub's own ran out, so a retry is worth the wait.
    error.retryable |= error.kind is Kind.TIMEOUT
    error.retry_after = _retry_after(response.headers)
    return error


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _kind_of_status(status: int) -> Kind:
    if 300 <= status < 400:
        # A redirect is never followed, because the key would go to an address that nobody set.
        return Kind.NOT_CONFIGURED
    default = Kind.BAD_REQUEST if 400 <= status < 500 else Kind.UNAVAILABLE
    return _KIND_OF_STATUS.get(status, default)
