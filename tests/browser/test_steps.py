import pytest
from playwright.sync_api import expect

from scenarios.library.snapshots import get_scenario, load_document
from tests.support.browser import serious_findings
from tests.support.captures import judged
from tests.support.pastes import LEAK, echoed, leak, script


@pytest.fixture
def run(page, sign_in, stored):
    sign_in("editor")
    stored(script(*LEAK))
    return judged(echoed(*leak("2.00")), "b1", "sample")


def select(page, line, text):
    """Drag the mouse over a part of a line."""
    box = line.evaluate(
        """(span, text) => {
          const range = new Range(), start = span.textContent.indexOf(text);
          range.setStart(span.firstChild, start);
          range.setEnd(span.firstChild, start + text.length);
          return range.getBoundingClientRect().toJSON();
        }""",
        text,
    )
    middle = box["top"] + box["height"] / 2
    page.mouse.move(box["left"] + 1, middle)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=3)
    page.mouse.up()


def test_the_keys_walk_through_a_leak_and_its_tables(page, run):
    page.goto(run.get_absolute_url())
    first_look = page.locator("#step-2 meter")
    expect(first_look).to_be_hidden()
    page.keyboard.type("jj")
    expect(first_look).to_be_visible()
    page.keyboard.press("n")
    expect(page.locator("#step-4 > summary")).to_be_focused()
    expect(page.locator("#step-4 .look")).to_contain_text("unchanged since step 2")
    expect(first_look).to_be_hidden()
    page.keyboard.press("k")
    expect(page.locator("#step-3 > summary")).to_be_focused()
    assert serious_findings(page) == []


def test_a_line_is_clicked_to_require_it_and_a_part_selected_to_mask_it(page, run):
    page.goto("/scenarios/sample/steps/")
    step = page.locator("#step-1")
    line = step.locator("label.line span")
    line.click()
    assert serious_findings(page) == []
    step.get_by_role("button", name="Require").click()
    expect(step.locator(".wanted")).to_contain_text("job 1: started at 10:41")
    page.wait_for_load_state()

    select(page, line, "10:41")
    expect(step.get_by_label("Text to require, forbid or mask")).to_have_value("10:41")
    step.get_by_role("button", name="Mask", exact=True).click()
    expect(step.locator(".wanted li")).to_have_count(2)
    assert load_document(get_scenario("sample").current_version()).steps[0].masks == (r"at \d+:\d+",)

    page.get_by_role("button", name="Accept this output of step 4").click()
    page.get_by_role("button", name="Keep this verdict and review it").click()
    expect(page.get_by_role("heading", name="Passed")).to_be_visible()
