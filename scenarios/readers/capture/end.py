"""Whether the last line of a capture is all there. A paste is often cut where the selection ended."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from scenarios.cluster import Cluster, Definition, Units, ValType, Value
from scenarios.cluster.definitions import KNOWN_UNITS
from scenarios.formatters.commands import trace_line
from scenarios.formatters.lines import fields_text
from scenarios.formatters.stages import Stages
from scenarios.readers.capture.entries import POINTER

_CLOSED_FIGURE = re.compile(r"(?:\d *[KMGTPE]?i?B\)?|bytes\)|worker\(s\)\)|=-?(?:nan|inf)|tag [^<>]+>)$")
_TWO_DECIMALS = re.compile(r"(?:value=-?(?:\d+\.\d\d|nan|inf),? +used|total=\S+ +available)=-?\d+\.\d\d$")
_SIX_DECIMALS = re.compile(r"=-?\d+\.\d{6}$")
_CLOSED_DEFINITION = re.compile(r"(?:[)\]]|valtype=(?:numeric|string|boolean))$")


@dataclass(frozen=True)
class LastLine:
    """What a scenario tells of a line with no line end. `modes` are those that its expectations ask for.

    With `any_word`, the start of a string says as much as all of it.
    """

    cluster: Cluster
    modes: frozenset[Units] = frozenset()
    wants_own_values: bool = False
    any_word: bool = False

    def lacks_used(self, name: str, body: str) -> bool:
        definition = self.cluster.definitions_by_name.get(name)
        if not (definition and definition.consumable and definition.valtype is ValType.NUMERIC):
            return False
        return bool(re.match(r"value=-?\d", body)) and not re.search(r"used=\S", body)

    def is_whole_value(self, name: str, body: str, *, logged: bool = False) -> bool:
        """`body` starts at `value=` or `total=`."""
        expected = set(self._expected_bodies(name, logged))
        if body in expected:
            return True
        if any(each.startswith(body) for each in expected) or (not logged and self.lacks_used(name, body)):
            return False
        if body in ("value=true", "value=false") or _CLOSED_FIGURE.search(body) or _TWO_DECIMALS.match(body):
            return True
        definition = self.cluster.definitions_by_name.get(name)
        if _SIX_DECIMALS.search(body):
            is_size = name in KNOWN_UNITS
            if definition:
                is_size = bool(definition.scale)
            # After a size, its scaled form may still have been to come.
            return logged or not is_size or self.modes == {Units.RAW}
        if self.any_word and re.match(r"value=[^\d-]", body):
            return True
        # However it went on, this would not be the scenario's own text.
        is_word = any(value.number is None for value in self._values(name))
        return self.wants_own_values and is_word and body.startswith("value=")

    def is_whole_definition(self, name: str, line: str) -> bool:
        """A line of `info resource` output about the resource `name`."""
        if POINTER in line:
            return True
        figures = re.search(r"\b(?:value|total)=.*", line)
        if figures:
            return self.is_whole_value(name, figures[0])
        if _CLOSED_DEFINITION.search(line):
            return True
        definition = self.cluster.definitions_by_name.get(name)
        if definition is None:
            return False
        stages = Stages()
        return line in (each.text.strip() for each in stages.describe(stages, self.cluster, definition))

    def _values(self, name: str) -> set[Value]:
        holders = [self.cluster.shared, *(worker.values for worker in self.cluster.workers)]
        return {values[name] for values in holders if name in values}

    def _expected_bodies(self, name: str, logged: bool) -> Iterator[str]:
        definition: Definition | None = self.cluster.definitions_by_name.get(name)
        if definition is None:
            return
        for value in self._values(name):
            if logged:
                yield fields_text(trace_line("", name, value).fields[2:]).strip()
                continue
            for mode in self.modes or [Units.BOTH]:
                yield fields_text(Stages(mode).worker_fields(definition, value)).strip()
