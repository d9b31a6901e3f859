"""A private certificate authority, and the certificates that it signs."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.support.processes import program


@dataclass
class Identity:
    certificate: Path
    key: Path


def authority(folder, name):
    return _make(folder, name, "-addext", "keyUsage=critical,keyCertSign")


def signed_by(ca, folder, name, alt_name):
    """`alt_name` is such as IP:127.0.0.1 or DNS:db.example."""
    signer = ["-CA", ca.certificate, "-CAkey", ca.key]
    extensions = ["-addext", f"subjectAltName={alt_name}", "-addext", "basicConstraints=CA:FALSE"]
    return _make(folder, name, *signer, *extensions)


def _make(folder, name, *arguments):
    made = Identity(folder / f"{name}.pem", folder / f"{name}.key")
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
    files = ["-out", made.certificate, "-keyout", made.key]
    subprocess.run(
        [program("openssl"), *request, *files, *arguments], check=True, capture_output=True
    )
    return made
