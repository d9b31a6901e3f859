import pytest
from redis import Redis

from chats import history_cache
from hub.base import redis
from tests.support.processes import wait_for


@pytest.fixture
def cache(client, redis_server, queued, settings):
    """The server now uses a Redis that this test may break. Returns a client of it."""

    def forget_the_connection():
        redis.client.cache_clear()
        history_cache._append_script.cache_clear()

    timeouts = {"SOCKET_TIMEOUT": 0.3, "SOCKET_CONNECT_TIMEOUT": 0.3}
    backend = {"BACKEND": "django_redis.cache.RedisCache", "OPTIONS": timeouts}
    settings.REDIS_URL = redis_server.url
    settings.CACHES = {"default": {**backend, "LOCATION": redis_server.url}}
    forget_the_connection()
    with Redis.from_url(redis_server.url) as direct:
        yield direct
    wait_for(redis.available)
    forget_the_connection()
