import pytest

from tests.handler import urls


@pytest.fixture
def views(client, settings):
    """The server now has the views of `urls.py` too. Returns what they share with the test."""
    settings.ROOT_URLCONF = urls.__name__
    urls.reset()
    yield urls.state
    urls.state.go.set()
