"""One command in the preview of a scenario, and how it is to be judged."""

from dataclasses import dataclass, replace
from typing import Any

from django.forms import BoundField

from scenarios.cluster import Match, Step, Units
from scenarios.errors import InputError
from scenarios.formatters.commands import ALL, View, find_command
from scenarios.readers.capture.steps import expect_text

BY_TEXT = "text"
NOT_JUDGED = "not judged"
# A worker's name and a resource's; the pool's values stand under no worker.
Corrected = set[tuple[str, str]]


def ways_to_judge(step: Step, has_text: bool) -> list[str]:
    ways: list[str] = []
    if step.match:
        ways += Match
    if has_text:
        ways += [BY_TEXT, NOT_JUDGED]
    return ways


def way_of(step: Step) -> str:
    if step.match:
        return step.match
    if step.expect is None:
        return NOT_JUDGED
    return BY_TEXT


@dataclass
class StepRow:
    """The inputs of one drafted step.

    `text` and `masks` are None for a command that the capture does not show, and `units` for one that is no view.
    """

    step: Step
    keep: BoundField
    way: BoundField
    units: BoundField | None = None
    text: BoundField | None = None
    masks: BoundField | None = None

    def corrected_step(self, given: dict[str, Any], corrected: Corrected, masks: tuple[str, ...]) -> Step:
        """Return the step as the form corrects it.

        Whatever was corrected is judged, unless the way to judge it was chosen by hand.
        """
        way = given[self.way.name]
        text, has_new_text = "", False
        if self.text:
            text = expect_text(given[self.text.name].splitlines())
            has_new_text = text != self.text.initial
        has_new_values = self.step.match is not None and self._shows_any(corrected)
        if has_new_text and has_new_values:
            raise InputError("correct either this text or its values above, so that the two cannot disagree")
        if way == way_of(self.step) and has_new_text:
            way = BY_TEXT
        elif way == way_of(self.step) and has_new_values:
            way = Match.VALUES

        plain = replace(self.step, expect=None, masks=(), match=None, units=Units.BOTH)
        if way == BY_TEXT:
            return replace(plain, expect=text, masks=masks)
        if way == NOT_JUDGED or self.units is None:
            return plain
        return replace(plain, match=Match(way), units=Units(given[self.units.name]))

    def _shows_any(self, corrected: Corrected) -> bool:
        command = find_command(self.step.run)
        assert command
        if command.view is View.RESOURCE:
            return any(not host and command.target in (ALL, name) for host, name in corrected)
        return any(host and command.target in (ALL, host) for host, _ in corrected)
