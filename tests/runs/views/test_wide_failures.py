"""The review and a run's page when a great deal differs."""

import re
import tracemalloc

import pytest

from scenarios.cluster import Document, Step
from scenarios.runs.models.runs import Run
from scenarios.runs.models.shared_details import Judgement
from scenarios.verification.judge import judge
from tests.support.captures import judged
from tests.support.html_forms import Form
from tests.support.reviews import file_of, send_files

pytestmark = pytest.mark.django_db


def wrong_files(count):
    return {f"s{number:02}.yaml": (file_of(f"s{number:02}"), f"used={number + 1}") for number in range(count)}


def keys_on(page):
    return re.findall(r'type="checkbox" name="a"\s+value="(\w+)"', page.text)


def patched_files(answer):
    return re.findall(r"^diff --git a/(\S+)", answer.text, re.MULTILINE)


def test_what_is_accepted_goes_along_to_the_next_page(editor):
    first = editor.get(send_files(wrong_files(20)))
    assert len(keys_on(first)) == 15
    second = editor.get(first.wsgi_request.path, {"a": keys_on(first)[0], "page": 2})
    assert len(keys_on(second)) == 5
    carried = Form(second, "Download the patch p").fields["a"]
    patch = editor.get(first.wsgi_request.path, {"a": [*carried, keys_on(second)[-1]], "patch": ""})
    assert patched_files(patch) == ["s00.yaml", "s19.yaml"]


def test_one_link_accepts_every_page_but_not_what_came_later(editor):
    address = send_files(wrong_files(20))
    link = re.search(r'href="(\?[^"]*patch=[^"]*)"', editor.get(address).text)[1].replace("&amp;", "&")
    assert len(patched_files(editor.get(address + link))) == 20
    send_files(wrong_files(21))
    assert "have changed meanwhile" in editor.get(address + link).text


def test_a_step_that_two_suites_ran_is_listed_once(editor):
    send_files(wrong_files(1))
    page = editor.get(send_files(wrong_files(1), variant="asan")).text
    assert (page.count(">s00</a>"), "2 times" in page, "variant asan" in page) == (1, False, True)


def test_a_run_that_was_stored_without_an_index_is_reviewed_alike(editor):
    address = send_files(wrong_files(3))
    indexed = keys_on(editor.get(address))
    Judgement.objects.update(differences=None)
    assert keys_on(editor.get(address)) == indexed
    assert len(indexed) == 3


def paste_of(stored, right, wrong, lines):
    """Judge a paste whose first steps are right, and whose others are wrong in every line."""
    steps = [f"show {number}" for number in range(1, right + wrong + 1)]
    expect = "".join(f"job {at} done\\n" for at in range(lines))
    stored("slug: long\nsteps:\n" + "".join(f'  - {{run: {step}, expect: "{expect}"}}\n' for step in steps))
    text = ""
    for place, step in enumerate(steps):
        state = "done" if place < right else "lost"
        text += f"(sim) {step}\n" + "".join(f"job {at} {state}\n" for at in range(lines))
    return judged(text + "(sim) ", "b1", "long")


def test_a_long_transcript_opens_on_the_page_where_the_trouble_begins(stored, editor):
    address = paste_of(stored, right=59, wrong=1, lines=1).get_absolute_url()
    assert re.findall(r'id="step-(\d+)"', editor.get(address).text) == [str(number) for number in range(51, 61)]
    assert 'id="step-1"' in editor.get(f"{address}?page=1").text


def test_past_two_thousand_rows_each_step_lists_one_difference_and_counts_the_rest(stored):
    checks = Run.objects.get(pk=paste_of(stored, right=0, wrong=102, lines=20).pk).result.checks
    assert [(len(check.rows), check.unlisted) for check in checks[99:102]] == [(20, 0), (1, 19), (1, 19)]


def test_a_wrong_line_takes_under_a_kilobyte_while_it_is_judged():
    steps = tuple(Step(f"show {number}", "done\n" * 20) for number in range(50))
    text = "".join(f"(sim) {step.run}\n" + "lost\n" * 20 for step in steps) + "(sim) "
    judge(Document("warm-up", steps=steps[:1]), text)
    tracemalloc.start()
    try:
        result = judge(Document("long", steps=steps), text)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert sum(len(check.rows) for check in result.checks) == 1000
    assert held < 1000 * 1024
