"""What a person sees when a request is refused or gets no answer, and when their text is large."""

import pytest
from playwright.sync_api import expect

from scenarios.errors import RefusedError
from tests.support.captures import UNSCALED, judged
from tests.support.populate import populate

# Each word of a label that is drawn on more than one line.
BROKEN_WORDS = """() => [...document.querySelectorAll(".chip, .btn, dt, h2, label, thead th")].flatMap((label) => {
  const texts = document.createTreeWalker(label, NodeFilter.SHOW_TEXT), broken = [];
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/\\b[A-Za-z]{2,14}\\b/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      const isHidden = texts.currentNode.parentElement.closest(".visually-hidden");
      if (!isHidden && new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
    }
  }
  return broken;
})"""
# As a browser's "text only" zoom does it.
ENLARGE_TEXT = """() => [...document.querySelectorAll("body *")]
  .map((element) => [element, parseFloat(getComputedStyle(element).fontSize)])
  .forEach(([element, size]) => (element.style.fontSize = `${size * 1.5}px`))"""


def test_a_refused_form_comes_back_with_the_reason_and_what_was_typed(page, sign_in, monkeypatch):
    def refuse(*_):
        raise RefusedError("not today")

    monkeypatch.setattr("scenarios.core.accounts.create_token", refuse)
    sign_in("editor")
    page.goto("/accounts/")
    page.locator("[name=name]").fill("for the nightly job")
    page.locator("[name=name]").press("Enter")
    expect(page.locator("[data-refusal]")).to_have_text("Not today")
    expect(page.locator("[name=name]")).to_have_value("for the nightly job")


def test_word_that_the_server_did_not_answer_goes_with_its_next_answer(browser, live_server, transactional_db):
    with browser.new_context(base_url=live_server.url) as context:
        page = context.new_page()
        page.goto("/bugs/")
        search = page.locator("main [data-search]")
        context.set_offline(True)
        search.press_sequentially("slots")
        expect(page.locator("#toasts")).to_contain_text("The server did not answer")
        context.set_offline(False)
        search.press_sequentially(" twice")
        expect(page.locator("#toasts")).to_be_empty()


@pytest.mark.parametrize("width", [390, 1280])
def test_no_label_breaks_in_the_middle_of_a_word_with_large_text(page, sign_in, bundled, width):
    populate()
    build = judged(UNSCALED, "build-3").build
    sign_in("editor")
    page.set_viewport_size({"width": width, "height": 900})
    broken = {}
    for path in ("/", "/bugs/", "/bugs/bug-1800/", "/scenarios/bug-1800/", f"/builds/{build.pk}/gate/"):
        assert page.goto(path).ok
        page.evaluate(ENLARGE_TEXT)
        broken[path] = page.evaluate(BROKEN_WORDS)
    assert {path: words for path, words in broken.items() if words} == {}
