"""The product's settings, shut off from the keys, the data and the `.env` of whoever runs them."""

import atexit
import os
import shutil
import tempfile
from urllib.parse import urlsplit

from tests.support.processes import clean_environment

_kept = {name: os.environ[name] for name in ("DATABASE_URL", "REDIS_URL") if name in os.environ}
if _kept.get("REDIS_URL") and (_worker := os.environ.get("PYTEST_XDIST_WORKER")):
    # Each process gets a Redis database of its own, as pytest-django gives it one in MySQL.
    _url = urlsplit(_kept["REDIS_URL"])
    _number = int(_url.path.strip("/") or 0) + int(_worker.removeprefix("gw"))
    _kept["REDIS_URL"] = _url._replace(path=f"/{_number}").geturl()
_clean = clean_environment()
os.environ.clear()
os.environ.update(_clean, **_kept, HUB_DATA_DIR=tempfile.mkdtemp(prefix="hub-test-"))
os.environ.update(PYTHON_DOTENV_DISABLED="1", HUB_CORS_ORIGINS="null,https://app.example")
atexit.register(shutil.rmtree, os.environ["HUB_DATA_DIR"], ignore_errors=True)

from hub.settings import *  # noqa: E402, F403
from hub.settings import DATABASES, HUB_DATA_DIR  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):  # a file, as the server's threads share it
    DATABASES["default"]["TEST"] = {"NAME": str(HUB_DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
