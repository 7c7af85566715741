"""What the gate lists, and which of it blocks."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from scenarios.gate.facts import BugFacts


class ListKind(NamedTuple):
    """`name` is the API's word for it. One that blocks has a `noun`, by which a summary counts it."""

    name: str
    heading: str
    explanation: str
    noun: str = ""

    @property
    def blocks(self) -> bool:
        return bool(self.noun)

    def counted(self, count: int) -> str:
        if self in (PRUNED, NO_RESULTS):
            return self.noun
        if count == 1:
            return f"1 {self.noun}"
        if self is CRASH:
            return f"{count:,} crashes"
        return f"{count:,} {self.noun}s"


PRUNED = ListKind("pruned", "Pruned", "Send its results again, and it can be judged.", "pruned")
NO_RESULTS = ListKind("no_results", "No results", "Send them with xceweb run or xceweb import_tests.", "no results")
FAILING_GUARD = ListKind("failing_guard", "Failing guards of fixed bugs", "A fixed bug may be back.", "failing guard")
CRASH = ListKind("crash", "Crashes", "None of them is a known failure.", "crash")
FAILURE = ListKind("failure", "Other failures", "None of them is a known failure.", "other failure")
MISSING_GUARD = ListKind(
    "missing_guard", "Due guards that did not run", "Run, retire or replace each.", "missing guard"
)
MISSING_SHARD = ListKind("missing_shard", "Missing shards", "These parts of a suite have not arrived.", "missing shard")
MISSING_VARIANT = ListKind("missing_variant", "Missing variants", "The last release had them.", "missing variant")
CRITICAL_BUG = ListKind("critical_bug", "Open critical bugs", "They block every build.", "open critical bug")
NEWLY_FIXED = ListKind("newly_fixed", "Newly fixed", "They pass here, and had not on the last release.")
NEWLY_FAILING = ListKind("newly_failing", "Newly failing", "They fail here, and did not on the last release.")
KNOWN_FAILURE = ListKind("known_failure", "Known failures", "They have not been fixed yet.")
FLAKY = ListKind("flaky", "Flaky", "They both passed and failed, and guard no fixed bug.")
NOW_PASSING = ListKind("now_passing", "Open bugs whose guards pass", "They may have been fixed.")
NOT_FIXED_HERE = ListKind("not_fixed_here", "Not fixed here", "Their guards ran neither here nor on an earlier build.")
UNGUARDED = ListKind("unguarded", "Fixed bugs with no guard", "Nothing would notice if they came back.")

# In the order in which they are shown.
KINDS = (
    *(PRUNED, NO_RESULTS, FAILING_GUARD, CRASH, FAILURE, MISSING_GUARD, MISSING_SHARD, MISSING_VARIANT, CRITICAL_BUG),
    *(NEWLY_FIXED, NEWLY_FAILING, KNOWN_FAILURE, FLAKY, NOW_PASSING, NOT_FIXED_HERE, UNGUARDED),
)
BUG, SHARD, VARIANT, BUILD = "bug", "shard", "variant", "build"


class Listed(NamedTuple):
    """It is about the scenario, test, bug, shard or variant (its `type`) of this `name`. `note` is in our words."""

    kind: ListKind
    type: str
    name: str
    bugs: Sequence[BugFacts] = ()
    variants: Sequence[str] = ()
    note: str = ""
    detail: str = ""
    url: str = ""

    @property
    def id(self) -> str:
        """What a waiver names. The same failure in one more variant is another blocker, which nobody has seen."""
        facts = json.dumps([self.kind.name, self.type, self.name, list(self.variants)])
        return hashlib.sha256(facts.encode()).hexdigest()[:12]

    @property
    def subject(self) -> str:
        """In words, as in "test test_kill (asan)"."""
        subject = self.name
        if self.type not in (BUG, BUILD):
            subject = f"{self.type} {self.name}"
        if self.variant_names:
            subject += f" ({', '.join(self.variant_names)})"
        return subject

    @property
    def variant_names(self) -> list[str]:
        """Nothing, where no run named a variant."""
        if not any(self.variants):
            return []
        return [name_of_variant(variant) for variant in self.variants]


def name_of_variant(variant: str) -> str:
    return variant or "default"
