"""What other subjects may want to hear of bugs."""

from collections.abc import Iterable, Mapping, Sequence

from scenarios.bugs.models import Bug, BugEvent
from scenarios.core.actor import Actor
from scenarios.core.events import Event

# These bugs are new, and have been stored with their records.
bugs_created: Event[[Sequence[Bug]]] = Event()
# Records were stored. Each bug comes with the names of its changed fields.
records_changed: Event[[Mapping[Bug, set[str]]]] = Event()
# Someone wants a bug linked to exactly the scenarios with these slugs.
scenarios_chosen: Event[[Bug, Iterable[str], Actor]] = Event()
timeline_written: Event[[Sequence[BugEvent]]] = Event()
# The action of this name, which someone waits for, will write no more to any timeline.
action_ended: Event[[str]] = Event()
# The bulk edit whose action had this name was undone on the bugs with these keys.
edit_undone: Event[[str, Sequence[int]]] = Event()
