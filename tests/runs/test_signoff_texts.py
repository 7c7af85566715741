from dataclasses import replace

import pytest

from scenarios.bugs.editing import create_bug, get_bug
from scenarios.cluster import Check
from scenarios.library.saving import save_scenario
from scenarios.runs.models.runs import Decision
from scenarios.runs.signoff_texts import captured_pair, latest_verdict, signoff_blocks
from scenarios.runs.signoffs import Statement, sign_off_visually
from scenarios.templatetags.site import markdown
from tests.support.captures import BARE_MEM, GOOD, JOB, MEM, UNSCALED, judged, scenario, sign

pytestmark = pytest.mark.usefixtures("bundled")


def latest():
    found = latest_verdict(get_bug("bug-1800"))
    return found and found[:2]


def test_the_latest_verdict_follows_runs_and_sign_offs_but_not_old_builds_or_empty_captures():
    judged(UNSCALED, "old", expect_fail=True)
    judged("", "b0")
    assert latest() is None
    judged(UNSCALED, "b1")
    assert latest() == ("failed", "b1")
    assert f"- {MEM}\n+ {BARE_MEM}" in latest_verdict(get_bug("bug-1800")).diff
    run = judged(GOOD, "b2")
    judged(UNSCALED, "b1")
    assert latest() == ("passed", "b2")
    sign(run)
    judged(GOOD, "b3")
    assert latest() == ("verified", "b2")
    judged(UNSCALED, "b4")
    assert latest() == ("failed", "b4")


def test_the_records_block_has_a_line_a_sign_off_in_which_text_stays_text(actor):
    sign(judged(GOOD, "b1"), note="<name> is *fine*\n## Fix\n<!-- x -->")
    sign_off_visually(get_bug("bug-1800"), "b2", Statement(Decision.VERIFIED), actor, None)
    judged(UNSCALED, "b3")
    bug = get_bug("bug-1800")
    blocks = signoff_blocks([bug, get_bug("bug-1590")])
    first, second, third = blocks.pop(bug.pk).split("\n")
    assert "**verified** on build b1 by editor (capture judged against scenario bug-1800)" in first
    assert "Note: &lt;name&gt; is *fine* ## Fix &lt;!-- x --&gt;" in markdown(first)
    assert "(visual, no capture)" in second
    assert third.endswith("**regressed** on build b3.")
    assert blocks == {}


def test_a_bug_with_no_quirk_has_a_stored_capture_before_and_the_present_baseline_after(actor):
    bug = create_bug(actor, title="A finished job is shown as running")
    document = scenario(Check("info job 7", baseline="job 7: state=lost\n"), bugs=[bug.public_id])
    assert captured_pair(save_scenario(document, actor).scenario, bug) is None
    run = judged(JOB, "old", "sample", expect_fail=True)
    saved = save_scenario(replace(document, checks=(Check("info job 7", baseline="job 7: state=done\n"),)), actor)
    assert captured_pair(saved.scenario, bug) == (
        run,
        ["(sim) info job 7", "job 7: state=running", "  started=10:41:07 host=pc13v"],
        ["(sim) info job 7", "job 7: state=done"],
    )
