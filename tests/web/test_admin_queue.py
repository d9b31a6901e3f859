import pytest

from chats.models import Part
from tests.admin.shop import calling

pytestmark = pytest.mark.usefixtures("handled")


def test_the_second_click_of_a_double_click_decides_no_other_call(page, admin, client, vendor):
    for order in range(3):
        vendor.will(calling("refund", order))
        client.chat()
    cookies = [
        {"name": name, "value": value, "url": str(admin.base_url)}
        for name, value in admin.cookies.items()
    ]
    page.context.add_cookies(cookies)
    page.goto("/admin/chats/toolcall/")
    approve = page.get_by_role("button", name="Approve").first
    with page.expect_navigation():
        approve.click()
    # What is under the pointer as the list has just loaded must not be a button that takes the click.
    is_inert = approve.evaluate("""button => {
        const [animation] = button.getAnimations();
        animation.pause();
        animation.currentTime = 500;
        return getComputedStyle(button).pointerEvents === "none";
    }""")
    assert is_inert
    assert Part.objects.filter(state="waiting").count() == 2
