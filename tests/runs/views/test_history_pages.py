"""The Builds, build, run, bug and home pages, for builds that know their commits."""

import hashlib
import html
import re
from dataclasses import replace

import pytest
from django.utils.html import strip_tags

from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import Bug
from scenarios.cluster import Document, Step
from scenarios.core.actor import Actor, Via
from scenarios.git.provenance import CommitFacts, Provenance
from scenarios.library.saving import save_scenario
from scenarios.readers.rules import Rules
from scenarios.readers.transcript import Ending, EndingKind, Exchange, Transcript
from scenarios.runs.builds import find_build
from scenarios.runs.history.withdrawing import withdraw_run
from scenarios.runs.models.runs import Build, Run
from scenarios.runs.overview import grid
from scenarios.runs.running.keeping import Roster, keep_suite
from scenarios.runs.signoff_texts import after_of, before_of
from tests.support.captures import sign, verification

pytestmark = pytest.mark.usefixtures("bundled")
CI = Actor("ci", Via.API)
JOB = Document("job", bugs=("bug-1800",), steps=(Step("info job 7", "done\n"),))
OTHER = Document("other", steps=(Step("info job 7", "done\n"),))
BUG = "/bugs/bug-1800/"
PASS, FAIL = "done", "lost"
UNSEEN = "No build that has the bug is left."


@pytest.fixture(autouse=True)
def _settings(settings):
    settings.BRANCHES = ["release/*"]
    settings.GITEA_URL, settings.GITEA_REPO, settings.GITEA_TOKEN = "https://git.example/", "team/sim", "token"


def sha(name):
    return hashlib.sha1(name.encode()).hexdigest()


def played(document, printed, ending=None):
    typed = (Exchange("info job 7", (printed,), "" if ending else "(sim) "),)
    return document, Transcript(Exchange("", (), "(sim) "), typed, None, ending or Ending(EndingKind.EXITED, "0"))


def commit(name, parent=None, branch="main", time=0, **more):
    facts = CommitFacts((sha(parent),) if parent else (), time, f"Subject of {name}")
    return Provenance(name, sha(name), branch, commits={sha(name): facts}, **more)


def keep(origin, printed, document=JOB, **options):
    origin = Provenance(origin) if isinstance(origin, str) else origin
    return keep_suite(origin, [played(document, printed)], Rules(), CI, **options).runs[0][0]


def line(*printed, prefix="c", parent=None, **more):
    """A run on each of the commits c1, c2 and so on."""
    runs = []
    for number, each in enumerate(printed, 1):
        runs.append(keep(commit(f"{prefix}{number}", parent, **more), each))
        parent = f"{prefix}{number}"
    return runs


def words(markup):
    return " ".join(html.unescape(strip_tags(markup)).split()).replace(" .", ".").replace(" ,", ",")


def read(client, address):
    page = client.get(address if isinstance(address, str) else address.get_absolute_url())
    assert page.status_code == 200
    return words(page.text)


def table(client, query=""):
    """The builds' names, and each row's cells by its heading."""
    head, _, body = client.get(f"/builds/{query}").text.partition("<tbody>")
    rows = {}
    for row in re.findall(r"<tr>(.*?)</tr>", body, re.DOTALL):
        heading, *cells = (
            words(cell.replace("<div", " <div")) for cell in re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.DOTALL)
        )
        rows[heading] = cells
    return re.findall(r'<a href="/builds/\d+/">(.*?)</a>', head), rows


def test_the_main_line_is_shown_first_and_newest_first_whatever_the_order_of_arrival(client):
    keep(commit("c3", "c2"), FAIL)
    keep(commit("c1"), PASS)
    keep(commit("c2", "c1"), FAIL)
    keep(commit("f1", "c3", "feature"), PASS)
    assert table(client) == (["c3", "c2", "c1"], {"job failing since c2": ["failed", "failed began to fail", "passed"]})


def test_every_kind_of_build_has_an_address(client):
    line(PASS)
    keep(commit("r1", "c1", "release/2.3"), FAIL)
    keep(commit("f1", "c1", "feature/a&b"), FAIL)
    keep(commit("p1", "c1", "fix", pr=12), FAIL)
    keep("nightly", PASS)
    offered = re.findall(r'href="/builds/(\?[^"]+)"', client.get("/builds/").text)
    assert [table(client, query)[0] for query in offered] == [
        ["c1"],
        ["r1", "c1"],
        ["p1"],
        ["f1"],
        ["nightly"],
        ["nightly", "p1", "f1", "r1", "c1"],
    ]
    assert client.get("/builds/", {"find": "#12"}).url == "/builds/?pr=12"
    assert client.get("/builds/", {"find": sha("f1")[:8]}).url == find_build("f1").get_absolute_url()
    assert "Nothing has been kept of “typo”" in read(client, "/builds/?branch=typo")
    assert client.get("/builds/?pr=twelve").status_code == 400


def test_a_variant_a_pull_request_and_a_changed_checkout_stay_out_of_the_main_lines_cells(client):
    line(PASS, PASS)
    keep(commit("c2", "c1", variant="asan"), FAIL)
    keep(commit("c1", is_dirty=True), FAIL)
    keep(commit("c2", "c1", "fix", pr=3), FAIL, OTHER)
    assert table(client) == (["c2", "c1"], {"job": ["passed", "passed"]})
    assert table(client, "?variant=asan") == (["c2"], {"job failing since c2": ["failed"]})


def test_began_to_fail_is_said_only_after_a_pass_and_only_once(client):
    line(FAIL, PASS, FAIL, PASS, FAIL)
    assert table(client)[1] == {
        "job failing since c5": ["failed began to fail", "passed", "failed", "passed", "failed"]
    }


def test_the_start_of_a_failure_is_sought_behind_the_builds_shown(client, monkeypatch):
    monkeypatch.setattr("scenarios.pages.builds.BUILDS_SHOWN", 1)
    line(PASS, FAIL, FAIL, FAIL)
    assert table(client)[1] == {"job failing since c2": ["failed"]}
    assert table(client, "?builds=3")[1] == {"job failing since c2": ["failed began to fail"]}
    monkeypatch.setattr(grid, "LOOK_BACK", 1)
    assert table(client)[1] == {"job failing since c3 or earlier": ["failed"]}


def test_a_gap_makes_the_order_unknown_and_regresses_nothing(client):
    sign(keep(commit("c1", "c0", time=1), PASS), reason=UNSEEN)
    run = keep(commit("c9", "c8", time=9), FAIL)
    assert table(client)[1] == {"job failing since c9": ["failed", "passed"]}
    for page in ("/builds/", BUG, run):
        assert "the order is unknown" in read(client, page)
    assert "Regressed" not in read(client, BUG)


@pytest.mark.parametrize("by_commit", [True, False])
def test_a_regression_keeps_its_start_after_it_is_signed_off_as_failed(client, by_commit):
    first, second, third = (commit("c1"), commit("c2", "c1"), commit("c3", "c2")) if by_commit else ("c1", "c2", "c3")
    sign(keep(first, PASS), reason=UNSEEN)
    keep(second, FAIL)
    sign(keep(third, FAIL), "failed")
    assert table(client)[1] == {"job failing since c2": ["regressed", "regressed began to fail", "passed"]}
    assert "bug-1800 fails again since build c2" in read(client, "/")
    assert ("came back between c1 and c2" if by_commit else "Back since c2") in read(client, BUG)


def test_a_corrected_scenario_outdates_the_verdicts_of_named_builds_only(client, actor):
    named, (committed,) = keep("nightly", FAIL), line(FAIL)
    save_scenario(replace(JOB, steps=(Step("info job 7", "lost\n"),)), actor)
    assert table(client, "?show=named")[1] == {"job": ["outdated by version 1"]}
    assert re.search(r"1 ?failed .*outdated ?A difference in 1 run", read(client, named.build))
    assert table(client)[1] == {"job failing since c1": ["failed"]}
    assert "outdated" not in read(client, committed.build)
    save_scenario(JOB, actor)
    assert table(client, "?show=named")[1] == {"job failing since nightly": ["failed"]}


def test_long_names_of_builds_are_shown_whole(client):
    names = [f"nightly-x86_64-linux-gnu-release-with-debug-info-{day}" for day in (2, 1)]
    for name in reversed(names):
        keep(name, PASS)
    assert table(client)[0] == names
    assert f"Build {names[0]}" in read(client, find_build(names[0]))


def test_an_unrecorded_build_is_the_oldest_column(client):
    keep("nightly", PASS)
    keep("unrecorded", FAIL, expect_fail=True)
    assert table(client) == (["nightly", "unrecorded"], {"job": ["passed", "failed before the fix"]})


def test_a_flaky_scenario_is_listed_until_one_run_is_withdrawn(editor, client):
    (passed,) = line(PASS)
    failed = keep(commit("c1"), FAIL)
    assert table(editor)[1] == {"job": ["flaky"]}
    assert "Flaky on these builds" in read(editor, "/builds/")
    assert f"job, run {failed.pk}" in read(editor, passed.build)
    assert f"Run {failed.pk} has it as failed" in read(editor, passed)

    assert editor.post(f"/runs/{failed.pk}/withdraw/", {"why": " "}).status_code == 400
    editor.post(f"/runs/{failed.pk}/withdraw/", {"why": "The <disk> was full"})
    assert table(editor)[1] == {"job": ["passed"]}
    for page in (failed, failed.build):
        assert "The <disk> was full" in read(client, page)
    assert "Reinstate" not in read(client, failed)
    editor.post(f"/runs/{failed.pk}/reinstate/")
    assert table(editor)[1] == {"job": ["flaky"]}


def test_a_flaky_pass_is_signed_off_with_a_reason(editor):
    (passed,) = line(PASS)
    keep(commit("c1"), FAIL)
    signing = {"bug": "bug-1800", "verdict": "verified"}
    assert editor.post(passed.get_absolute_url(), signing).status_code == 400
    editor.post(passed.get_absolute_url(), signing | {"reason": "The other runner is broken"})
    assert verification() == "verified"


def test_a_builds_page_says_where_it_comes_from_and_what_is_missing(client):
    origin = commit("c1", tags=("v2.3",), variant="asan")
    crash = Ending(EndingKind.SIGNALLED, "SIGSEGV")
    third = replace(OTHER, slug="third")
    runs = [played(JOB, PASS), played(OTHER, FAIL, crash), played(third, FAIL, crash)]
    kept = keep_suite(origin, runs, Rules(), CI, roster=Roster(["job", "other", "third", "late"], 2, 3))
    keep(commit("c1", is_dirty=True), PASS)
    text = read(client, kept.build)
    for fact in ("Subject of c1", "tag v2.3", "Branches main", "variant asan", "trial", "shards 1, 3 of 3"):
        assert fact in text
    assert "No run of 1 scenario late" in text
    assert re.findall(r"A crash in \d+", text) == ["A crash in 2"]
    assert text.index("A crash in 2 runs other") < text.index("job bug-1800")
    assert f"https://git.example/team/sim/commit/{sha('c1')}" in client.get(kept.build.get_absolute_url()).text


def test_a_commit_is_not_moved_by_hand(editor):
    good, bad = line(PASS, FAIL)
    sign(good, reason=UNSEEN)
    assert "bug-1800 has regressed: it was verified on c1." in read(editor, bad)
    assert "move it" not in read(editor, bad)
    assert "Its place in the order" not in read(editor, bad.build)
    assert "git says" in editor.post(bad.build.get_absolute_url(), {"before": good.build_id}).text.lower()
    assert [build.name for build in Build.objects.order_by("position")] == ["c1", "c2"]


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"branch": "feature"}, "feature is not a tracked branch"),
        ({"branch": "fix", "pr": 3}, "it is of a pull request"),
        ({"is_dirty": True}, "it is a trial"),
    ],
)
def test_a_run_says_why_it_counts_for_no_branch(client, sent, cause):
    (good,) = line(PASS)
    sign(good, reason=UNSEEN)
    text = read(client, keep(commit("f1", "c1", **sent), FAIL))
    assert f"This run counts for no branch: {cause}." in text
    assert "has regressed" not in text
    assert "It counts for main." in read(client, good)


def test_a_bug_says_how_it_stands_on_each_tracked_branch(client):
    sign(line(FAIL, PASS, PASS)[1])
    keep(commit("old1", "c1", "release/2.2"), FAIL)
    line(PASS, FAIL, prefix="r", parent="c2", branch="release/2.3")
    text = read(client, BUG)
    assert "Fixed on main It has passed since c2" in text
    assert "Not fixed on release/2.2 It has failed since c1" in text
    assert "Regressed on release/2.3 It came back between r1 and r2" in text
    assert f"https://git.example/team/sim/compare/{sha('r1')}...{sha('r2')}" in client.get(BUG).text
    assert table(client, "?branch=release/2.3")[1]["job failing since r2"][0] == "regressed began to fail"
    assert verification() == "verified"


def test_a_bugs_only_sign_off_shows_as_verified_on_its_branch(client):
    line(FAIL)
    sign(keep(commit("p1", "c1", "fix/memory", pr=3), PASS))
    text = read(client, BUG)
    assert "verified on fix/memory" in text
    assert "on build p1 by editor" in text
    assert "Not fixed on main" in text


def test_a_bug_that_passes_again_asks_for_a_sign_off_and_not_to_be_reopened(editor):
    good, *_ = line(PASS, FAIL, PASS)
    sign(good, reason=UNSEEN)
    Bug.objects.update(status="fixed")
    text = read(editor, BUG)
    assert "It came back on c2, and passes again since c3" in text
    assert ("Sign off as verified" in text, "Reopen" in text) == (True, False)


def test_one_click_signs_off_a_bug_that_passes_again(editor):
    good, _, mended, _ = line(PASS, FAIL, PASS, PASS)
    sign(good, reason=UNSEEN)
    assert "passes again since c3" in read(editor, BUG)
    assert "passes again since c3" in read(editor, "/")
    action, inside = re.search(
        r'id="fix-answer".*?<form [^>]*action="(.*?)">(.*?)</form>', editor.get(BUG).text, re.DOTALL
    ).groups()
    editor.post(action, dict(re.findall(r'name="(.*?)" value="(.*?)"', inside)))
    assert verification() == "verified"
    assert Run.objects.get(pk=mended.pk).signoffs.count() == 1


@pytest.mark.parametrize("by_commit", [True, False])
def test_the_before_and_after_are_the_first_failure_and_the_first_pass_that_counts(by_commit):
    if by_commit:
        runs = line(FAIL, FAIL, PASS, PASS, PASS)
    else:
        runs = [keep(f"b{number}", printed) for number, printed in enumerate([FAIL, FAIL, PASS, PASS, PASS])]
    withdraw_run(runs[2], "A stale binary", CI)
    scenario = runs[0].scenario
    assert before_of(scenario)[0] == runs[0]
    assert after_of(scenario, get_bug("bug-1800"), runs[0]) == runs[3]


def test_a_bug_shows_the_main_lines_latest_commit_and_not_the_run_that_arrived_last(client):
    keep(commit("c2", "c1"), PASS)
    keep(commit("c1"), FAIL)
    keep(commit("f1", "c2", "feature"), FAIL)
    assert "Last run on c2 of main" in read(client, BUG)
