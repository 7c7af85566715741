"""A small project in real git, whose commits say which faults they have, and a CI that reports on them."""

import os
import subprocess
from dataclasses import replace

from scenarios.client.suites import Part, SentRun, Share
from scenarios.git.declaration import Declaration
from scenarios.git.origin import read_provenance
from scenarios.git.provenance import Provenance
from scenarios.guards.importing import import_cases
from scenarios.readers.rules import USUAL_RULES
from scenarios.runs.running.receiving import receive_part
from tests.support.git import Repository
from tests.support.history import CI, CRASHED, FAIL, LEAK, PASS, transcript
from tests.support.releases import cases

GUARD, PLAIN, UNIT = "leak", "plain", "queue::test_kill"
SCENARIOS = {GUARD: LEAK, PLAIN: replace(LEAK, slug=PLAIN, bugs=())}
# Each fault is a file of the commit, and shows in one check. Only asan shows the crash.
FAULTS = {"leaks": GUARD, "drops-the-guard": GUARD, "misprints": PLAIN, "crashes": PLAIN, "breaks-the-test": UNIT}
RELEASE_ONLY = "valgrind"
VARIANTS = ("", "asan", RELEASE_ONLY)


class Project:
    def __init__(self, folder):
        self.repository = Repository.create(folder)
        self.git = self.repository.git
        self.git("remote", "add", "origin", "unused")
        self.faults = {}

    def commit(self, toggled=None):
        """Commit on the current branch, with one fault brought in or mended, a minute after the last commit."""
        if toggled:
            file = self.repository.path / toggled
            file.unlink() if file.exists() else file.touch()
        self.git("add", "--all")
        when = f"{1_700_000_000 + 60 * len(self.faults)} +0000"
        variables = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_COMMITTER_DATE": when}
        command = ["git", "-c", "user.name=Ada", "-c", "user.email=ada@example.org", "commit", "--allow-empty", "-qm."]
        subprocess.run(command, cwd=self.repository.path, env=variables, check=True)
        commit = self.git("rev-parse", "HEAD")
        self.faults[commit] = {fault for fault in FAULTS if (self.repository.path / fault).exists()}
        return commit

    def push_main(self):
        self.git("update-ref", "refs/remotes/origin/main", "main")

    def slugs(self, commit):
        return [PLAIN] if "drops-the-guard" in self.faults[commit] else [GUARD, PLAIN]

    def checks(self, commit, variants):
        """Each (variant, check) that a whole report has."""
        return [(variant, slug) for variant in variants for slug in self.slugs(commit)] + [("", UNIT)]

    def shown_faults(self, commit):
        faults = self.faults[commit]
        return faults - {"leaks"} if "drops-the-guard" in faults else faults

    def checkout(self, commit, **variables):
        """Read the provenance as the command does, with these variables of CI."""
        self.git("checkout", "--quiet", "--detach", commit)
        scenarios = {slug: [] for slug in self.slugs(commit)}
        declared = Declaration(scenarios=scenarios, variants=VARIANTS, release_only=[RELEASE_ONLY], tests=[""])
        return replace(read_provenance(self.repository.path, Provenance(), variables), declaration=declared)


def send(origin, variant, check, faults):
    """Send one check as a shard of its own, from a binary that has these faults."""
    origin = replace(origin, variant=variant)
    if check == UNIT:
        import_cases(origin, cases(test_kill="failed" if "breaks-the-test" in faults else "passed"), CI)
        return
    played = transcript(FAIL if {GUARD: "leaks", PLAIN: "misprints"}[check] in faults else PASS)
    if (variant, check) == ("asan", PLAIN) and "crashes" in faults:
        played = CRASHED
    receive_part(Part(origin, USUAL_RULES, [SentRun(SCENARIOS[check], played)], Share([check])), CI)
