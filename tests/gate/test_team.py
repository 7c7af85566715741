"""A team at work, played by a state machine that knows which commits have which faults.

TEST_TEAM_GAMES=200 plays that many longer games, with a new seed.
"""

import os
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from django.db import connection, transaction
from django.test import Client
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from scenarios.bugs.models import Bug
from scenarios.core import outbox
from scenarios.gate.answer import gate_named, gate_of
from scenarios.gate.waivers import waive
from scenarios.gitea import kinds
from scenarios.gitea.pull_requests.reports import reports
from scenarios.gitea.pull_requests.sending import send_statuses
from scenarios.guards.importing import withdraw_results
from scenarios.guards.models import UnitRun
from scenarios.library.models.scenarios import Scenario
from scenarios.ops.pruning.dropping import Pruner
from scenarios.pages.charts.health import main_line_health
from scenarios.runs.history.withdrawing import withdraw_run
from scenarios.runs.models.runs import Build, Run
from tests.support.history import sign, verification
from tests.support.releases import EDITOR, guarded_bug
from tests.support.team import FAULTS, GUARD, PLAIN, RELEASE_ONLY, UNIT, VARIANTS, Project, send

GAMES = int(os.environ.get("TEST_TEAM_GAMES", "0"))
TAG = "v2.4"
FAULT = st.sampled_from([*FAULTS, None])
# Counted from the newest.
WHICH = st.integers(0, 5)
# The results of a job that come now, by their places, or None for all. The others come late, twice or never.
SOME = st.sampled_from([None, None, (), (0,), (1, 2), (0, 1, 3), (0, 1, 2, 3), (-1,)])
BANNERS = {"success": "verdict-banner ok", "pending": "verdict-banner warn", "failure": "verdict-banner bad"}
counts_seen = Counter()


class Statuses(defaultdict):
    """Stands in for Gitea, so that a game takes seconds. It has each commit's states by context."""

    def commits_from(self, commit, count):
        return [commit]

    def set_status(self, commit, context, state, description, url):
        self[commit][context] = state

    def combined(self, commit):
        return next((state for state in ("failure", "pending") if state in self[commit].values()), "success")


class Team(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.atomic = tempfile.TemporaryDirectory(), transaction.atomic()
        self.atomic.__enter__()
        self.project, self.statuses = Project(Path(self.folder.name)), Statuses(dict)
        self.git = self.project.git
        self.pushed, self.pull_of, self.open_pulls, self.merge_bases = [], {}, [], {}
        self.arrived, self.waived, self.main_has_stood_at = defaultdict(set), defaultdict(set), set()
        self.tagged = None
        guarded_bug()
        guarded_bug("test_kill", public_id="bug-8")
        self.commit_on_main(None, None)
        sign(Run.objects.get(scenario__slug=GUARD, suite__variant=""))

    def teardown(self):
        transaction.set_rollback(True)
        self.atomic.__exit__(None, None, None)
        self.folder.cleanup()
        counts_seen["games"] += 1

    def pick(self, which, among):
        return among[-1 - which % len(among)]

    def push(self, commit, some):
        self.project.push_main()
        self.pushed.append(commit)
        self.job(commit, some)

    def job(self, commit, some, *, ref="refs/heads/main", faults=None):
        variables = {"GITHUB_SHA": commit, "GITHUB_REF": ref}
        if pull := self.pull_of.get(commit):
            variables |= {"GITHUB_REF": f"refs/pull/{pull}/head", "GITHUB_BASE_REF": "main"}
        origin = self.project.checkout(commit, **variables)
        checks = self.project.checks(commit, VARIANTS if origin.tags else VARIANTS[:-1])
        for variant, check in checks if some is None else [checks[place % len(checks)] for place in some]:
            send(origin, variant, check, self.project.faults[commit] if faults is None else faults)
            self.arrived[commit].add((variant, check))
            self.tagged = commit if origin.tags else self.tagged
            if pull:
                self.merge_bases[commit] = self.git("merge-base", "main", commit)
            elif origin.branch and ref.startswith("refs/heads/"):
                self.main_has_stood_at.add(commit)

    @rule(fault=FAULT, some=SOME)
    def commit_on_main(self, fault, some):
        if self.pushed:
            self.git("switch", "main")
        self.push(self.project.commit(fault), some)

    @rule(fault=FAULT, some=SOME)
    def force_push_main(self, fault, some):
        has_more_than_its_root = self.git("rev-parse", "main") != self.pushed[0]
        self.git("switch", "--force-create", "main", "main^" if has_more_than_its_root else "main")
        self.push(self.project.commit(fault), some)

    @rule(fault=FAULT, some=SOME, how=st.sampled_from(["open", "open", "add to", "force push"]))
    def push_to_a_pull_request(self, fault, some, how):
        if how == "open" or not self.open_pulls:
            self.open_pulls.append(len(self.pushed))
        branch = f"topic-{self.open_pulls[-1]}"
        is_continued = how == "add to" and self.open_pulls[-1] in self.pull_of.values()
        self.git("switch", "--force-create", branch, branch if is_continued else "main")
        commit = self.project.commit(fault)
        self.pull_of[commit] = self.open_pulls[-1]
        self.push(commit, some)

    @rule(some=SOME, how=st.sampled_from(["--squash", "--no-ff"]))
    def merge(self, some, how):
        if self.open_pulls:
            self.git("switch", "main")
            self.git("merge", how, "--no-commit", f"topic-{self.open_pulls.pop()}")
            self.push(self.project.commit(), some)

    @rule(which=WHICH, some=st.sampled_from([None, (0,), (0, 1, 2, 3, -1)]))
    def move_the_tag(self, which, some):
        commit = self.pick(which, [each for each in self.pushed if each not in self.pull_of])
        self.git("tag", "--force", TAG, commit)
        self.job(commit, some, ref=f"refs/tags/{TAG}")

    @rule(which=WHICH, some=SOME)
    def run_a_job_again(self, which, some):
        commit = self.pick(which, self.pushed)
        is_merged = commit in self.pull_of and self.git("merge-base", "main", commit) == commit
        if not is_merged:
            self.job(commit, some)

    @rule(which=WHICH, check=st.sampled_from(sorted(set(FAULTS.values()))), is_rerun=st.booleans())
    def withdraw(self, which, check, is_rerun):
        commit = self.pick(which, self.pushed)
        if commit == self.pushed[0]:
            return  # Its run is a sign-off's evidence, which cannot be withdrawn.
        if check == UNIT:
            for run in UnitRun.objects.official().filter(build__commit=commit):
                withdraw_results(run, "A stale binary", EDITOR)
                self.arrived[commit].discard(("", UNIT))
        for run in Run.objects.official().filter(build__commit=commit, scenario__slug=check):
            withdraw_run(run, "A stale binary", EDITOR)
            self.arrived[commit].discard((run.suite.variant, check))
        if is_rerun:
            self.run_a_job_again(which, None)

    @rule(which=WHICH)
    def waive_what_fails(self, which):
        build = Build.objects.filter(commit=self.pick(which, self.pushed)).first()
        if build and build.commit in self.arrived:
            for blocker in gate_of(build).blockers:
                if blocker.kind.answer == "failure":
                    waive(gate_of(build), blocker.id, "We know", EDITOR)
                    self.waived[build.commit].add(blocker.name)
            assert gate_of(build).state != "failure"

    @rule(which=WHICH, faults=st.sets(st.sampled_from(list(FAULTS))), is_unpushed=st.booleans(), some=SOME)
    def run_on_a_laptop(self, which, faults, is_unpushed, some):
        before = self.all_that_shows()
        commit = self.pick(which, self.pushed)
        if is_unpushed:
            self.git("checkout", "--detach", commit)
            commit = self.project.commit()
        origin = self.project.checkout(commit)
        checks = self.project.checks(commit, VARIANTS[:-1])
        for variant, check in checks if some is None else [checks[place % len(checks)] for place in some]:
            send(origin, variant, check, faults)
        assert self.all_that_shows() == before
        assert not outbox.waiting(kinds.STATUS).exists()

    @rule()
    def prune(self):
        before = self.all_that_shows()
        if connection.vendor == "postgresql":  # It makes no index while the transaction has checks to come.
            connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
        pruner = Pruner(0)
        for step in pruner.steps():
            step()
        counts_seen["pruned runs"] += pruner.dropped.runs
        assert self.all_that_shows() == before

    def gates(self):
        return {build.commit: gate_of(build) for build in Build.objects.filter(commit__in=list(self.arrived))}

    def all_that_shows(self):
        answers = {commit: (gate.summary, gate.counts) for commit, gate in self.gates().items()}
        chart = main_line_health().builds
        bars = chart and [[piece.count for piece in bar.pieces] for bar in chart.bars]
        bugs = set(Bug.objects.values_list("key", "verification", "evidence"))
        return answers, bars, bugs, set(Scenario.objects.values_list("slug", "version_number"))

    def truly_red(self, commit):
        """The checks that the commit has broken. A pull request answers for what its merge base did not have."""
        faults = self.project.shown_faults(commit)
        if commit in self.pull_of:
            faults = faults - self.project.shown_faults(self.merge_bases[commit])
        return {FAULTS[fault] for fault in faults}

    def owes(self, commit):
        variants = [variant for variant in VARIANTS if variant != RELEASE_ONLY or commit == self.tagged]
        return set(self.project.checks(commit, variants)) - self.arrived.get(commit, set())

    @invariant()
    def each_answer_is_true_and_all_repeat_it(self):
        for item in outbox.waiting(kinds.STATUS):
            send_statuses(self.statuses, reports().get(pk=item.key))
            outbox.retire(item)
        gates = self.gates()
        for commit, gate in gates.items():
            red, base = self.truly_red(commit), self.merge_bases.get(commit)
            if gate.state == "success":
                assert (red - self.waived[commit], self.owes(commit)) == (set(), set())
            if not (self.owes(commit) or (base and self.owes(base))):
                assert gate.state == ("failure" if red else "success") or (red and red <= self.waived[commit])
            assert self.statuses.combined(commit) == gate.state
            counts_seen[gate.state] += 1
        if self.tagged:
            assert gate_named(TAG).build.commit == self.tagged
        self.the_pages_agree(gates)
        self.the_bug_agrees()
        counts_seen["steps"] += 1

    def the_pages_agree(self, gates):
        newest = gates[next(commit for commit in reversed(self.pushed) if commit in gates)]
        assert BANNERS[newest.state] in Client().get(newest.build.get_absolute_url()).text
        by_name = {gate.build.name: gate for gate in gates.values()}
        for bar in main_line_health().builds.bars:
            gate, pieces = by_name[bar.name], {piece.label: piece.count for piece in bar.pieces}
            assert (pieces["passed"], pieces["failed"]) == (gate.counts["passed"], gate.counts["failed"])
            assert ("missing" in pieces) == any(variant != RELEASE_ONLY for variant, _ in self.owes(gate.build.commit))

    def the_bug_agrees(self):
        tip = next(commit for commit in reversed(self.pushed) if commit in self.main_has_stood_at)
        has_come_back = any(
            "leaks" in self.project.faults[commit] and any(check == GUARD for _, check in self.arrived.get(commit, ()))
            for commit in self.git("rev-list", "--first-parent", tip).split()
        )
        assert verification() == ("regressed" if has_come_back else "verified")


@pytest.mark.slow
def test_a_team_never_sees_a_wrong_green_or_a_stuck_red(db):
    length = {"max_examples": 5, "stateful_step_count": 12}
    if GAMES:
        length = {"max_examples": GAMES, "stateful_step_count": 25, "derandomize": False}
    run_state_machine_as_test(Team, settings=settings(phases=[Phase.generate], **length))
    print(dict(counts_seen))
    assert all(counts_seen[state] for state in BANNERS)


# Turns that chance seldom finds in a short game: each is a rule, and then its arguments.
OPENINGS = {
    "moved-tag": [("move_the_tag", 0, None), ("commit_on_main", "leaks", None), ("move_the_tag", 0, None)],
    "repeat-of-a-withdrawn-run": [("push_to_a_pull_request", None, None, "open"), ("withdraw", 0, PLAIN, True)],
    "guard-deleted": [("push_to_a_pull_request", "drops-the-guard", None, "open"), ("waive_what_fails", 0)],
    "unit-test-broken": [("push_to_a_pull_request", "breaks-the-test", None, "open")],
    "crash-behind-a-failure": [
        ("commit_on_main", "misprints", None),
        ("push_to_a_pull_request", "crashes", None, "open"),
    ],
    "late-base": [
        ("commit_on_main", "misprints", (0,)),
        ("push_to_a_pull_request", None, None, "open"),
        ("run_a_job_again", 1, None),
    ],
    "pruned": [("commit_on_main", None, None)] * 4 + [("prune",)],
}


@pytest.mark.parametrize("opening", OPENINGS)
def test_a_known_way_to_a_wrong_answer_is_closed(db, opening):
    team = Team()
    try:
        for name, *arguments in OPENINGS[opening]:
            getattr(team, name)(*arguments)
            team.each_answer_is_true_and_all_repeat_it()
    finally:
        team.teardown()
