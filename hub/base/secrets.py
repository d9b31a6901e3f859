"""What is made from HUB_SECRET_KEY: encryption for stored secrets, and its own fingerprint."""

import base64
from functools import lru_cache

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def encrypt(text: str) -> str:
    return _fernet(None).encrypt(text.encode()).decode()


@lru_cache(maxsize=256)
def decrypt(token: str, old_secret: str | None = None) -> str:
    return _fernet(old_secret).decrypt(token).decode()


def fingerprint(old_secret: str | None = None) -> str:
    return _derive("fingerprint", old_secret).hex()


def _fernet(secret: str | None) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_derive("encryption", secret)))


def _derive(purpose: str, secret: str | None) -> bytes:
    return salted_hmac("hub.secrets", purpose, secret, algorithm="sha256").digest()
