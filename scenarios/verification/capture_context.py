"""What is known of a resource, with or without a scenario."""

from dataclasses import dataclass
from functools import cached_property

from scenarios.cluster import Cluster, Definition, ValType
from scenarios.cluster.definitions import KNOWN_UNITS
from scenarios.formatters.known_bugs import Quirk
from scenarios.formatters.quirks import QUIRKS
from scenarios.readers.capture.entries import ResourceEntry
from scenarios.readers.capture.figures import BUILT_IN, read_shown
from scenarios.readers.capture.parts import Capture
from scenarios.verification.masking import MaskBudget


@dataclass
class CaptureFacts:
    """What takes a pass over the whole capture to learn, and so is learnt once."""

    capture: Capture

    @cached_property
    def declared(self) -> dict[str, Definition]:
        return {
            entry.name: Definition(entry.name, entry.valtype, entry.flags or frozenset())
            for entry in self.capture.entries()
            if entry.valtype
        }

    @cached_property
    def raw_decimals(self) -> int | None:
        """How many decimals this build gives a size that is no consumable, if the capture shows one."""
        for reading in self.capture.readings():
            if reading.name not in KNOWN_UNITS:
                continue
            amounts = read_shown(reading.body).amounts
            if len(amounts) == 1 and amounts[0].raw and amounts[0].finite:
                return amounts[0].raw.decimals
        return None


class CaptureContext:
    def __init__(self, capture: Capture, cluster: Cluster, facts: CaptureFacts | None = None) -> None:
        self.capture = capture
        self.cluster = cluster
        self.facts = facts or CaptureFacts(capture)
        self.mask_budget = MaskBudget()

    def with_cluster(self, cluster: Cluster) -> "CaptureContext":
        return CaptureContext(self.capture, cluster, self.facts)

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        """Return the definitions by name.

        The scenario's come first, then XCE's own, then the types that the capture declares.
        """
        return self.facts.declared | BUILT_IN | self.cluster.definitions_by_name

    @cached_property
    def quirks_to_reprint(self) -> list[Quirk]:
        return [quirk for quirk in QUIRKS.values() if not quirk.has_own_rules]

    def valtype(self, name: str) -> ValType | None:
        if name not in self.definitions:
            return None
        return self.definitions[name].valtype

    def may_go_on(self, entry: ResourceEntry) -> bool:
        """Whether the capture ends in this entry, so that more of it may have been printed."""
        last = self.capture.blocks[-1]
        return not last.whole and bool(last.entries) and last.entries[-1] is entry
