import pytest

from scenarios.cluster import Order, Step
from scenarios.runner.proposals import fits, loosened


@pytest.mark.parametrize(
    ("first", "second", "mask"),
    [
        ("at 10:01:02 used 4", "at 10:01:03 used 4", r"\d+:\d+:\d+"),
        ("job 0x55aa used 4", "job 0x7f01 used 4", "0x[0-9a-fA-F]+"),
        ("pid 17 used 4", "pid 18 used 4", r"pid \d+"),
        ("dir=/tmp/ab used 4", "dir=/tmp/cd used 4", r"dir=\S+"),
    ],
)
def test_a_mask_covers_what_changed_and_no_other_number(first, second, mask):
    step = loosened(Step("look", first), [second], ())
    assert step.masks == (mask,)
    assert not fits(step, [second.replace("used 4", "used 5")], ())


def test_the_same_lines_in_another_order_need_no_mask():
    assert loosened(Step("look", "a\nb"), ["b", "a"], ()) == Step("look", "a\nb", order=Order.ANY)


@pytest.mark.parametrize(("first", "second"), [("17", ["18"]), ("a", ["a", "b"])])
def test_nothing_is_proposed_that_would_judge_nothing_or_still_fail(first, second):
    assert loosened(Step("look", first), second, ()) is None
