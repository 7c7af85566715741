"""What other subjects may want to hear of the gate."""

from scenarios.core.events import Event
from scenarios.runs.models.runs import Build

# A waiver or a retired guard may have changed the answer for this build, or with None for any.
answer_changed: Event[[Build | None]] = Event()
