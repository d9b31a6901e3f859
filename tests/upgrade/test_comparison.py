"""The comparison of recorded answers fails when it should."""

import pytest

from tests.upgrade.reading import differences

pytestmark = pytest.mark.standalone


def test_a_new_field_is_no_difference():
    assert not list(differences({"chats": [{"id": 1}]}, {"chats": [{"id": 1, "new": 2}]}, ""))


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ({"a": [{"b": "x"}]}, {"a": [{"b": "y"}]}, ".a[0].b was 'x', and is 'y'"),
        ({"a": None}, {}, ".a is gone"),
        ({"a": [1]}, {"a": [1, 1]}, ".a had 1 items, and has 2"),
        ({"a": True}, {"a": 1}, ".a was True, and is 1"),
        ({"a": {}}, {"a": None}, ".a was {}, and is None"),
    ],
)
def test_a_lost_or_changed_value_is_named(old, new, difference):
    assert list(differences(old, new, "")) == [difference]
