from hypothesis import given
from hypothesis import strategies as st

from hub.base.packets import longest_start, size_in_statement


@given(st.text("a'\\\n狐😀"), st.integers(0, 40))
def test_the_longest_start_fits_and_one_more_character_would_not(text, room):
    start = longest_start(text, room)
    assert size_in_statement(start) <= room
    assert start == text or size_in_statement(text[: len(start) + 1]) > room
