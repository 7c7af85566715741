from dataclasses import replace

import pytest

from scenarios.bugs.editing import get_bug
from scenarios.cluster import Check, Units, Value, Worker
from scenarios.library.saving import save_scenario
from scenarios.runs.builds import move_build
from scenarios.runs.models.runs import Build, Decision
from scenarios.runs.signoffs import Statement, sign_off_visually
from scenarios.runs.verification_state import regression_of
from tests.support.captures import CLUSTER, GOOD, UNSCALED, by_format, judged, scenario, sign, verification

pytestmark = pytest.mark.usefixtures("bundled")
EXACT = scenario(Check("info worker pc13v"), bugs=["bug-1800"])


def with_value(document, host, name, value):
    workers = [Worker(w.name, {**w.values, name: value}) if w.name == host else w for w in CLUSTER.workers]
    return replace(document, cluster=replace(CLUSTER, workers=workers))


def test_only_a_sign_off_verifies_and_it_leaves_the_status_alone():
    run = judged(UNSCALED, "b1")
    assert verification() == "unverified"
    sign(run, "failed")
    assert (verification(), get_bug("bug-1800").status) == ("failed", "fixed")
    sign(judged(GOOD, "b2"))
    assert verification() == "verified"


def test_a_failure_on_a_later_build_regresses_until_the_next_sign_off():
    sign(judged(GOOD, "b1"))
    judged(UNSCALED, "b2")
    judged("", "b2")
    assert verification() == "regressed"
    mended = judged(GOOD, "b3")
    assert verification() == "regressed"
    sign(mended)
    assert verification() == "verified"


def test_signing_off_a_regression_as_failed_keeps_it_a_regression():
    sign(judged(GOOD, "b1"))
    sign(judged(UNSCALED, "b2"), "failed")
    assert verification() == "regressed"


def test_an_earlier_build_an_old_build_or_a_corrected_paste_regresses_nothing():
    earlier = judged(UNSCALED, "b1")
    sign(judged(GOOD, "b2"))
    sign(earlier, "failed")
    judged(UNSCALED, "ancient", expect_fail=True)
    judged(UNSCALED, "b3")
    judged(GOOD, "b3")
    assert verification() == "verified"


def test_reordering_the_builds_settles_what_is_later(actor):
    sign(judged(GOOD, "new"))
    old, new = judged(UNSCALED, "old").build, Build.objects.get(name="new")
    move_build(old, new, actor)
    assert verification() == "verified"
    move_build(old, None, actor)
    assert verification() == "regressed"
    assert judged(GOOD, "newest").build.position > Build.objects.get(name="old").position


@pytest.mark.parametrize(
    ("signed", "edited", "expected"),
    [
        (EXACT, with_value(EXACT, "pc13v", "slots", Value.of(32, 4)), "stale"),
        (EXACT, replace(EXACT, checks=(Check("info worker pc13v", units=Units.RAW),)), "stale"),
        (EXACT, replace(EXACT, checks=(*EXACT.checks, Check("info resource all"))), "stale"),
        (EXACT, replace(EXACT, title="Another title", description="Words."), "verified"),
        (EXACT, replace(EXACT, bugs=("bug-1590", "BUG-1800")), "verified"),
        (EXACT, replace(EXACT, checks=(*EXACT.checks, Check("trace all", bug="bug-1590"))), "verified"),
        (EXACT, with_value(EXACT, "pc14v", "cpus", Value.of(64)), "verified"),
        (
            replace(EXACT, checks=(by_format(),)),
            with_value(replace(EXACT, checks=(by_format(),)), "pc13v", "slots", Value.of(32, 4)),
            "verified",
        ),
    ],
)
def test_a_sign_off_is_stale_exactly_while_what_it_judged_is_changed(actor, signed, edited, expected):
    save_scenario(signed, actor)
    run = judged(GOOD, "b1", "sample")
    sign(run)
    save_scenario(edited, actor)
    assert verification() == expected
    assert run.version.number == 1
    save_scenario(signed, actor)
    assert verification() == "verified"


def test_the_builds_page_shows_where_a_scenario_began_to_fail(client):
    for number, text in enumerate([UNSCALED, GOOD, UNSCALED, "", UNSCALED]):
        judged(text, f"b{number}")
    (row,) = client.get("/builds/").context["rows"]
    assert row.failing_since == "b2"
    assert [square.note == "began to fail" for square in row.squares] == [False, False, True, False, False]
    judged(GOOD, "b5")
    (row,) = client.get("/builds/").context["rows"]
    assert row.failing_since == ""


def test_a_failure_that_is_sent_again_as_an_old_build_regresses_nothing():
    sign(judged(GOOD, "b1"))
    judged(UNSCALED, "b0")
    judged(UNSCALED, "b0", expect_fail=True)
    assert verification() == "verified"


def test_a_failed_sign_off_by_eye_can_be_of_an_old_build(actor):
    sign(judged(GOOD, "b1"))
    sign_off_visually(get_bug("bug-1800"), "b0", Statement(Decision.FAILED), actor, None, old_build=True)
    assert verification() == "verified"
    sign_off_visually(get_bug("bug-1800"), "b2", Statement(Decision.FAILED), actor, None)
    assert (verification(), regression_of(get_bug("bug-1800")).build.name) == ("regressed", "b2")


def test_a_bug_remembers_where_its_regression_began_after_a_later_build_is_signed_off_as_failed():
    sign(judged(GOOD, "b1"))
    first = judged(UNSCALED, "b2")
    sign(judged(UNSCALED, "b3"), "failed")
    assert regression_of(get_bug("bug-1800")).run == first


def test_a_failure_by_an_expectation_that_has_been_undone_regresses_nothing(actor):
    save_scenario(EXACT, actor)
    sign(judged(GOOD, "b1", "sample"))
    save_scenario(with_value(EXACT, "pc13v", "mem", Value.of(1, 2)), actor)
    judged(GOOD, "b2", "sample")
    assert verification() == "regressed"
    save_scenario(EXACT, actor)
    assert verification() == "verified"


def test_a_before_from_a_build_that_nobody_named_is_the_oldest_build():
    judged(GOOD, "b1")
    judged(UNSCALED, "unrecorded", expect_fail=True)
    assert [build.name for build in Build.objects.order_by("position")] == ["unrecorded", "b1"]
