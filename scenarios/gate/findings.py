"""What an answer lists, and which of it blocks."""

import hashlib
import json
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from scenarios.gate.facts import BugFacts

Answer = Literal["success", "pending", "failure"]


class ListKind(NamedTuple):
    """One of the lists in a gate's answer.

    `name` is the API's word for it, and `answer` what it makes of a build. A summary counts those with a `noun`.
    """

    name: str
    heading: str
    explanation: str
    noun: str = ""
    answer: Answer = "success"

    @property
    def blocks(self) -> bool:
        return self.answer != "success"

    def counted(self, count: int) -> str:
        if self in (PRUNED, NO_RESULTS):
            return self.noun
        plural = "es" if self is CRASH else "s"
        return f"{count:,} {self.noun}{plural if count != 1 else ''}"


FAILED_BUILD = ListKind("failed_build", "Failed builds", "Nothing could be run.", "failed build", "failure")
FAILING_GUARD = ListKind(
    "failing_guard", "Failing guards of fixed bugs", "A fixed bug may be back.", "failing guard", "failure"
)
CRASH = ListKind("crash", "Crashes", "None of them is a known failure.", "crash", "failure")
FAILURE = ListKind("failure", "Other failures", "None of them is a known failure.", "other failure", "failure")
MISSING_GUARD = ListKind(
    "missing_guard", "Guards that were left out", "Run, retire or replace each.", "missing guard", "failure"
)
CRITICAL_BUG = ListKind(
    "critical_bug",
    "Open critical bugs",
    "Each blocks a release until it is marked as fixed.",
    "open critical bug",
    "failure",
)
PRUNED = ListKind("pruned", "Pruned", "Send its results again, and it can be judged.", "pruned", "pending")
NO_RESULTS = ListKind("no_results", "No results", "Send them with xceweb ci.", "no results", "pending")
MISSING_VARIANT = ListKind(
    "missing_variant", "Variants that are owed", "None of their results has come.", "missing variant", "pending"
)
MISSING_RESULT = ListKind(
    "missing_result", "Results that are owed", "They have not come, or were withdrawn.", "missing result", "pending"
)
ALREADY_FAILING = ListKind(
    "already_failing", "Already failing", "They fail in the same way on the merge base.", "earlier failure"
)
NEWLY_FIXED = ListKind("newly_fixed", "Newly fixed", "They pass here, and had not on the base.")
NEWLY_FAILING = ListKind("newly_failing", "Newly failing", "They fail here, and did not on the last release.")
EDITED = ListKind("edited", "Expectations that this change edits", "Review them with the code.")
KNOWN_FAILURE = ListKind("known_failure", "Known failures", "They have not been fixed yet.")
FLAKY = ListKind("flaky", "Flaky", "They both passed and failed, and guard no fixed bug.", "flaky result")
NOW_PASSING = ListKind("now_passing", "Open bugs whose guards pass", "They may be fixed, or their guards may be wrong.")
NOT_FIXED_HERE = ListKind("not_fixed_here", "Not fixed here", "Their guards ran neither here nor on an earlier build.")
UNGUARDED = ListKind("unguarded", "Fixed bugs with no guard", "Nothing would notice if they came back.")
NOT_IN_GIT = ListKind("not_in_git", "Not in git", "They were made or edited here, so CI does not run them yet.")

# In the order in which they are shown.
KINDS = (
    *(FAILED_BUILD, FAILING_GUARD, CRASH, FAILURE, MISSING_GUARD, CRITICAL_BUG),
    *(PRUNED, NO_RESULTS, MISSING_VARIANT, MISSING_RESULT),
    *(NEWLY_FIXED, NEWLY_FAILING, EDITED, ALREADY_FAILING, KNOWN_FAILURE, FLAKY),
    *(NOW_PASSING, NOT_FIXED_HERE, UNGUARDED, NOT_IN_GIT),
)
BUG, VARIANT, BUILD = "bug", "variant", "build"


class Listed(NamedTuple):
    """One entry of a gate's answer, about the scenario, test, bug, variant or build (its `type`) of this `name`.

    `note` is in our words. One that is `for_a_release` does not count against this build, and would if the build were
    released. One with a `size` stands for that many.
    """

    kind: ListKind
    type: str
    name: str
    bugs: Sequence[BugFacts] = ()
    variants: Sequence[str] = ()
    note: str = ""
    detail: str = ""
    url: str = ""
    run: int | None = None
    crashes: Collection[str] = ()
    for_a_release: bool = False
    size: int = 1

    @property
    def id(self) -> str:
        """Return what a waiver names. The same failure in one more variant is another blocker."""
        facts = json.dumps([self.kind.name, self.type, self.name, list(self.variants)])
        return hashlib.sha256(facts.encode()).hexdigest()[:12]

    @property
    def subject(self) -> str:
        """Say what the entry is about, as in "test test_kill (asan)"."""
        subject = self.name
        if self.type not in (BUG, BUILD):
            subject = f"{self.type} {self.name}"
        if self.variant_names:
            subject += f" ({', '.join(self.variant_names)})"
        return subject

    @property
    def variant_names(self) -> list[str]:
        """Name its variants, or none where no run named one."""
        if not any(self.variants):
            return []
        return [name_of_variant(variant) for variant in self.variants]

    def concerns(self, variant: str) -> bool:
        if self.type == VARIANT:
            return self.name == name_of_variant(variant)
        return not self.variants or variant in self.variants


def name_of_variant(variant: str) -> str:
    return variant or "default"
