"""What other subjects may want to hear of scenarios."""

from collections.abc import Iterable

from scenarios.bugs.models import Bug
from scenarios.core.events import Event, Lookup
from scenarios.library.models.scenarios import Scenario
from scenarios.readers.rules import Rules

# A scenario has a new current version. It comes with the bugs that were linked to the one before.
scenario_saved: Event[[Scenario, Iterable[Bug]]] = Event()
# A scenario was archived, or brought back.
archive_changed: Event[[Scenario]] = Event()
# The prompt and patterns by which an imported capture is read. Only the project's runs tell them.
capture_rules: Lookup[[], Rules] = Lookup()
