"""A history of commits with unit tests' results and scenarios' runs, kept without git or a program."""

import hashlib

from scenarios.bugs.editing import create_bug
from scenarios.core.actor import Actor, Via
from scenarios.gate.answer import gate_of
from scenarios.git.provenance import CommitFacts, Provenance
from scenarios.guards.importing import import_cases
from scenarios.readers.rules import USUAL_RULES
from scenarios.readers.unit_cases import Case, State
from scenarios.runs.models.runs import Build
from scenarios.runs.running.keeping import keep_suite
from tests.support.history import CI, LEAK, transcript
from tests.support.unit_tests import unedited

EDITOR = Actor("editor", Via.PAGE)


def sha(name):
    return hashlib.sha1(name.encode()).hexdigest()


def cases(**states):
    return [Case("queue", name, State(state), f"{name} said no\nand more") for name, state in states.items()]


def guarded_bug(*tests, status="fixed", public_id="bug-7", **fields):
    return create_bug(EDITOR, title="Slots leak", public_id=public_id, status=status, tests=list(tests), **fields)


def build_of(name):
    return Build.objects.get(commit=sha(name))


def listed(name, against=None):
    """Whether a commit can ship, and what its gate lists."""
    gate = gate_of(build_of(name), against and build_of(against))
    return gate.ship, [(kind.name, finding.name) for kind, findings in gate.lists for finding in findings]


class Commits:
    """A commit's name is its build's too. A new one follows the one that was made last, or `after`."""

    def __init__(self):
        self._facts = {}
        self._last = None

    def origin(self, name, after=None, *, tag="", is_shallow=False, **said):
        if sha(name) not in self._facts:
            parents = [sha(parent) for parent in [after or self._last] if parent]
            self._facts[sha(name)] = CommitFacts(tuple(parents), 1_700_000_000 + len(self._facts))
            self._last = name
        known = dict(self._facts)
        if is_shallow:
            known = {sha(name): self._facts[sha(name)]}
        said.setdefault("branch", "main")
        return Provenance(name, sha(name), tags=tuple(filter(None, [tag])), commits=known, **said)

    def test(self, name, origin=None, **states):
        """Beside the tests that are given, one always passes. `origin` has arguments of that method."""
        sent = cases(test_always="passed", **states)
        return import_cases(self.origin(name, **(origin or {})), sent, CI, digests=unedited()).run.build

    def play(self, name, printed, origin=None, document=LEAK, **options):
        played = [(document, transcript(printed))]
        return keep_suite(self.origin(name, **(origin or {})), played, USUAL_RULES, CI, **options).runs[0][0]
