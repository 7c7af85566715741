"""What other subjects may want to hear of runs and builds."""

from collections.abc import Collection, Sequence

from scenarios.bugs.models import Bug
from scenarios.core.events import Event, Lookup
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.history.rules import FoundRegression
from scenarios.runs.models.runs import Build

# A build's official results, or what it owes, or its tags, have changed.
results_sent: Event[[Build]] = Event()
# A commit of the main line said which scenarios it has.
roster_changed: Event[[]] = Event()
# The builds with these keys got a place on a line. With None, any build may have moved.
builds_placed: Event[[Collection[int] | None]] = Event()
builds_reordered: Event[[]] = Event()
# The verification of these bugs was worked out again.
bugs_refreshed: Event[[Sequence[Bug]]] = Event()
# These bugs have other guards or results, and the same verification.
results_changed: Event[[Sequence[Bug]]] = Event()
bug_regressed: Event[[Bug, FoundRegression]] = Event()
# Whether `prove` saw a scenario, as it is today, fail before the bug's fix. None without such a proof.
scenario_proof: Lookup[[Bug, Scenario], bool | None] = Lookup()
