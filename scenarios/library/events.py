"""What other subjects may want to hear of scenarios."""

from collections.abc import Iterable

from scenarios.bugs.models import Bug
from scenarios.core.events import Event
from scenarios.library.models.scenarios import Scenario

# A scenario has a new current version. It comes with the bugs that were linked to the one before.
scenario_saved: Event[[Scenario, Iterable[Bug]]] = Event()
# A scenario was archived, or brought back.
archive_changed: Event[[Scenario]] = Event()
