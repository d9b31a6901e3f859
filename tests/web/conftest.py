import pytest

from tests.admin.shop import handled
from tests.support.processes import program

__all__ = ["handled"]


@pytest.fixture
def page(client, server_url, monkeypatch):
    """A real Chromium. An error in the page, a broken CSP or a request elsewhere fails the test."""
    playwright = pytest.importorskip("playwright.sync_api")
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps a loop on this thread
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    faults = []
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program("chromium"), args=quiet)
        page = browser.new_page(
            base_url=server_url, permissions=["clipboard-read", "clipboard-write"]
        )
        page.set_default_timeout(10_000)
        page.on("pageerror", faults.append)
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        page.on(
            "request", lambda r: r.url.startswith((server_url, "data:")) or faults.append(r.url)
        )
        yield page
        browser.close()
    assert faults == []


@pytest.fixture
def expect(page):
    return pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def chat(page, client):
    page.goto("/")
    page.get_by_label("API key or user token").fill(client.key)
    page.keyboard.press("Enter")
    page.get_by_label("Agent").select_option("test")
    return page
