import os
import pty
import subprocess

import pytest
from django.db import connection, transaction
from django.db.models import Q
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.bugs.models import Bug
from scenarios.gate.answer import gate_of
from scenarios.gate.waivers import waive
from scenarios.guards.models import Packed, UnitRun
from scenarios.pages.charts.health import main_line_health
from scenarios.runs.history.withdrawing import withdraw_run
from scenarios.runs.models.history import BranchState, LatestResult, Pruning, Regression
from scenarios.runs.models.runs import Build, CaptureText, Run
from scenarios.runs.verification_state import bugs_where, refresh_bugs
from tests.support.history import FAIL, PASS, send_name, sign, verification
from tests.support.releases import EDITOR, Commits, build_of, guarded_bug, listed


@pytest.fixture
def commits(db):
    guarded_bug()
    return Commits()


@pytest.fixture
def prune(cli):
    def run(*options):
        if connection.vendor == "postgresql":  # It makes no index while the test's transaction has checks to come.
            connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
        said = cli("prune", "--keep-days", 0, *options)
        assert said.code == 0, said.err
        return said.out

    return run


def builds_with(model):
    return "".join(model.objects.order_by("build__position").values_list("build__name", flat=True))


def play(commits, names, printed):
    return [commits.play(name, printed) for name in names]


def test_both_sides_of_each_change_stay_and_what_only_the_others_used_goes(commits, prune, client):
    for name in "abcd":
        commits.play(name, f"used={name}")
        commits.test(name, test_kill="failed")
    for name in "efgh":
        commits.play(name, PASS)
        commits.test(name, test_kill="failed" if name == "e" else "passed")
    summary = "4 runs and the texts of 3 imports of test results, from 5 builds.\n"
    assert (prune("--dry-run"), Run.objects.count()) == (f"Would drop {summary}", 8)
    assert prune() == f"Dropped {summary}"
    assert (builds_with(Run), builds_with(UnitRun)) == ("adeh", "abcdefgh")
    assert (CaptureText.objects.count(), Packed.objects.count()) == (3, 4)
    assert prune() == "Nothing that is older than 0 days can be dropped.\n"
    for address in ("/", "/builds/", "/bugs/bug-7/", *(build.get_absolute_url() for build in Build.objects.all())):
        assert client.get(address).status_code == 200


def test_by_default_nothing_recent_goes(commits, cli):
    play(commits, "abc", PASS)
    assert cli("prune").out == "Nothing that is older than 90 days can be dropped.\n"
    assert cli("prune", "--keep-days", -1).code == cli("prune", "--keep-days", 10**12).code == 2
    assert builds_with(Run) == "abc"


def test_a_tag_a_waiver_a_sign_off_a_before_and_a_withdrawal_keep_their_runs(commits, prune):
    runs = dict(zip("abcdefghijk", play(commits, "abcdefghijk", FAIL), strict=True))
    commits.play("c", FAIL, {"tag": "nightly"})
    commits.test("e", test_sort="failed")
    gate = gate_of(build_of("e"))
    waive(gate, gate.blockers[0].id, "Known", EDITOR)
    sign(runs["g"], "failed")
    for name in "lmn":
        commits.play(name, FAIL, expect_fail=True)
    for run in play(commits, "opq", FAIL):
        withdraw_run(run, "The wrong binary", EDITOR)
    prune()
    assert builds_with(Run) == "aceghklmnopq"


def test_builds_without_commits_are_pruned_in_their_order_but_for_versions(commits, prune):
    for name in ("a", "b", "2.0", "c", "d"):
        send_name(name, PASS)
    prune()
    assert builds_with(Run) == "a2.0d"


def test_the_pass_with_which_a_branchs_sign_off_took_effect_stays(commits, prune):
    play(commits, "ab", PASS)
    sign(commits.play("t", PASS, {"branch": "topic", "pr": 3}))
    commits.play("c", PASS, {"after": "b"})
    play(commits, "de", PASS)
    prune()
    assert (builds_with(Run), verification()) == ("abtce", "verified")


def test_a_pruned_build_keeps_its_totals_and_its_blockers(commits, prune, client):
    for name in "abc":
        commits.test(name, test_sort="failed")
        commits.play(name, FAIL)

    def figures():
        gate = gate_of(build_of("b"))
        bars = [[piece.count for piece in bar.pieces] for bar in main_line_health().builds.bars]
        return (
            [finding.id for finding in gate.blockers],
            gate.counts,
            bars,
            client.get("/api/v1/builds/b").json()["totals"],
        )

    before = figures()
    prune()
    assert (builds_with(Run), figures()) == ("ac", before)
    assert "some of its details are gone" in client.get(build_of("b").get_absolute_url()).text
    commits.play("b", PASS)
    assert gate_of(build_of("b")).blockers[0].note == "it both passed and failed"


def test_a_commit_that_is_named_like_a_version_is_kept(commits, prune):
    play(commits, ["a", "1.0.9", "b", "c"], PASS)
    prune()
    assert builds_with(Run) == "a1.0.9c"


def test_a_build_that_an_earlier_release_pruned_is_pending_until_its_results_are_sent_again(commits):
    Pruning.objects.create(build=commits.play("a", PASS).build)
    assert listed("a") == (False, [("pruned", "this build")])
    commits.play("a", PASS)
    assert listed("a") == (True, [])


def conclusions():
    """Worked out anew from the runs that there are."""
    refresh_bugs(bugs_where(Q()), None)
    tables = [sorted(map(str, (row[1:] for row in model.objects.values_list()))) for model in (BranchState, Regression)]
    latest = set(LatestResult.objects.values_list("variant", "state", "proof"))
    return set(Bug.objects.values_list("key", "verification", "evidence")), tables, latest


ORIGINS = [{}, {}, {"variant": "asan"}, {"branch": "topic", "pr": 3}, {"is_shallow": True}]
STRETCH = st.tuples(st.booleans(), st.sampled_from(ORIGINS), st.sampled_from([None, 0, 1]))


@pytest.mark.slow
@settings(max_examples=10)
@given(st.lists(STRETCH, min_size=2, max_size=4))
def test_pruning_changes_no_bugs_verification_or_evidence(db, prune, stretches):
    with transaction.atomic():
        commits = Commits()
        guarded_bug()
        guarded_bug("test_kill", public_id="bug-8")
        for stretch, (passes, origin, signed) in enumerate(stretches):
            for step in range(4):
                run = commits.play(f"{stretch}-{step}", PASS if passes else FAIL, origin)
                commits.test(f"{stretch}-{step}", origin, test_kill="passed" if passes else "failed")
                if step == signed:
                    sign(run, reason="It is right")
        before = conclusions()
        prune()
        assert conclusions() == before
        transaction.set_rollback(True)


def test_a_terminal_sees_a_progress_bar(site):
    site.install()
    screen, terminal = pty.openpty()
    done = subprocess.run([*site.command, "prune"], env=site.env | {"TERM": "xterm"}, stderr=terminal, timeout=120)
    os.set_blocking(screen, False)
    shown = os.read(screen, 100_000).decode(errors="replace")
    os.close(terminal)
    os.close(screen)
    assert (done.returncode, "Pruning" in shown, "━" in shown) == (0, True, True), shown
