"""API keys. Only a hash is stored, so a key is seen once, when it is made."""

import hashlib
import secrets

from hub.tenants.models import ApiKey


def issue(key: ApiKey) -> str:
    """Save a new key, and return its text."""
    text = f"hub_{secrets.token_hex(24)}"
    key.prefix = text[:10]
    key.digest = digest(text)
    key.save()
    return text


def digest(text: str) -> str:
    # A key is 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(text.encode()).hexdigest()
