"""Signing in and out, in a real browser."""

import pytest

from hub.tenants.models import ApiKey
from tests.web.test_chat_page import ask, press


def sign_in_with_key(page, key, user="demo"):
    page.get_by_label("Chat as").fill(user)
    page.get_by_label("API key or user token").fill(key)
    press(page, "Use the key")
    page.locator("#agent option").first.wait_for(state="attached")


def sign_in_as_staff(page, name="admin"):
    page.get_by_label("Admin name").fill(name)
    page.get_by_label("Password").fill("password")
    press(page, "Sign in")


def leave_traces(page, expect):
    page.get_by_label("Agent").select_option("test")
    page.get_by_label("shop").fill("secret shop")
    ask(page, "secret question")
    expect(page.locator("article footer")).to_be_visible()
    page.locator("#files").set_input_files({"name": "secret.txt", "mimeType": "", "buffer": b"a"})
    expect(page.locator("#extras")).to_have_text("secret.txt ×")
    page.once("dialog", lambda dialog: dialog.accept("https://secret.example"))
    page.locator("#add-page").dispatch_event("click")
    page.get_by_label("Question", exact=True).fill("secret draft")
    page.get_by_label("Search chats").fill("secret")
    expect(page.locator("#sessions small")).to_contain_text("secret")


def assert_no_traces(page, expect):
    expect(page.locator("#sessions")).to_have_text("None yet.")
    expect(page.get_by_label("Agent")).to_have_value("echo")
    assert "#" not in page.url
    page.get_by_label("Agent").select_option("test")
    typed = page.locator("input, textarea").evaluate_all("all => all.map(one => one.value)")
    assert "secret" not in page.content() + " ".join(typed)


@pytest.fixture
def page(page, make_agent):
    make_agent(variables=["shop"], system_prompt="{{shop}}")
    page.goto("/")
    return page


@pytest.fixture
def open_tab(page):
    def open_tab(path="/"):
        with page.expect_popup() as popup:
            page.evaluate("path => void window.open(path, '', 'noopener')", path)
        return popup.value

    return open_tab


def test_signing_out_ends_the_login_to_admin(page, expect, admin):
    sign_in_as_staff(page)
    expect(page.locator("#app")).to_be_visible()
    press(page, "Sign out")
    expect(page.locator("#sign-in")).to_be_visible()
    page.goto("/admin/")
    assert "/admin/login/" in page.url


def test_signing_out_ends_a_login_that_began_after_the_page_was_loaded(
    page, expect, client, admin, open_tab
):
    sign_in_with_key(page, client.key)
    other = open_tab("/admin/")
    other.locator("[name=username]").fill("admin")
    other.locator("[name=password]").fill("password")
    other.keyboard.press("Enter")
    other.wait_for_url("**/admin/")
    press(page, "Sign out")
    expect(page.locator("#sign-in")).to_be_visible()
    other.reload()
    assert "/admin/login/" in other.url


def test_signing_out_signs_out_the_other_tabs(page, expect, client, open_tab):
    sign_in_with_key(page, client.key)
    other = open_tab()
    expect(other.locator("#app")).to_be_visible()
    press(page, "Sign out")
    expect(other.locator("#sign-in")).to_be_visible()


def test_a_sign_out_that_does_not_reach_the_hub_says_so(page, expect, admin):
    sign_in_as_staff(page)
    expect(page.locator("#app")).to_be_visible()
    page.route("**/sign-out", lambda route: route.abort())
    press(page, "Sign out")
    expect(page.get_by_role("alert")).to_contain_text("admin may still be open")
    assert page.evaluate("localStorage.length") == 0


def test_nothing_is_carried_over_a_sign_out(page, expect, client):
    sign_in_with_key(page, client.key, "ann")
    leave_traces(page, expect)
    press(page, "Sign out")
    sign_in_with_key(page, client.key, "bob")
    assert_no_traces(page, expect)


def test_nothing_is_carried_over_the_end_of_a_token(page, expect, client):
    sign_in_with_key(page, client.key, "ann")
    leave_traces(page, expect)
    ApiKey.objects.update(active=False)
    press(page, "Send")
    expect(page.locator("#sign-in-problem")).to_contain_text("Your sign-in has ended")
    ApiKey.objects.update(active=True)
    sign_in_with_key(page, client.key, "bob")
    assert_no_traces(page, expect)


def test_nothing_is_carried_over_when_another_user_signs_in_from_another_tab(
    page, expect, client, admin, open_tab
):
    sign_in_with_key(page, client.key, "ann")
    leave_traces(page, expect)
    other = open_tab("/admin/login/?next=/%23admin")
    other.locator("[name=username]").fill("admin")
    other.locator("[name=password]").fill("password")
    other.keyboard.press("Enter")
    expect(other.locator("#app")).to_be_visible()
    assert_no_traces(page, expect)


def test_a_tab_that_is_looked_at_again_notices_that_its_token_ended(page, expect, client):
    sign_in_with_key(page, client.key)
    expect(page.locator("#sessions")).to_have_text("None yet.")
    ApiKey.objects.update(active=False)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#sign-in")).to_be_visible()


def test_staff_without_the_permission_are_told_so(page, expect, django_user_model):
    django_user_model.objects.create_user("sam", password="password", is_staff=True)
    sign_in_as_staff(page, "sam")
    expect(page.get_by_role("alert")).to_contain_text("Your login may not use the chat page.")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_a_wrong_key_is_named_as_the_cause(page, expect):
    page.get_by_label("API key or user token").fill("hub_wrong")
    press(page, "Use the key")
    expect(page.get_by_role("alert")).to_have_text("The API key is unknown or revoked.")


def test_a_keys_holder_chats_with_a_closed_agent(page, expect, client, make_agent):
    make_agent("closed", public=False)
    sign_in_with_key(page, client.key)
    page.get_by_label("Agent").select_option("closed")
    ask(page, "Q")
    expect(page.locator(".answer")).to_have_text("re: Q")
