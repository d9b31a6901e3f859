"""What is made from HUB_SECRET_KEY: encryption for stored secrets, and its own fingerprint."""

import base64
from functools import lru_cache

from cryptography.fernet import Fernet
from django.utils.crypto import salted_hmac


def encrypt(text: str) -> str:
    return _fernet().encrypt(text.encode()).decode()


@lru_cache(maxsize=256)
def decrypt(token: str) -> str:
    return _fernet().decrypt(token).decode()


def fingerprint() -> str:
    return _derive("fingerprint").hex()


def _fernet() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_derive("encryption")))


def _derive(purpose: str) -> bytes:
    return salted_hmac("hub.secrets", purpose, algorithm="sha256").digest()
