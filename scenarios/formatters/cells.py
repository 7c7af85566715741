"""One value as a table shows it: the fields of its terminal line, made easy to read, with its meter and findings."""

from collections.abc import Mapping
from typing import NamedTuple

from scenarios.cluster import Cluster, Definition, Unit, Value
from scenarios.cluster.findings import Finding, usage_of, value_findings
from scenarios.formatters.lines import Fields
from scenarios.formatters.numbers import percent, split_amount, without_spare_zeros
from scenarios.formatters.stages import Stages

_RAW_LABELS = {Unit.BYTES: "B", Unit.MEGABYTES: "MB", Unit.NONE: ""}


class Meter(NamedTuple):
    percent: float

    @property
    def over(self) -> bool:
        return self.percent > 100

    @property
    def label(self) -> str:
        return percent(self.percent)

    @property
    def filled(self) -> str:
        return f"{self.percent:g}"


class TableFigure(NamedTuple):
    """One field of a line. `lead` is what is read first, and `raw` the exact figure behind a scaled one."""

    key: str
    lead: str
    raw: str = ""


class ValueCell(NamedTuple):
    """One value as a table shows it.

    `value` is None where nothing was reported. `is_quirky` says that a past build printed it differently.
    """

    definition: Definition
    value: Value | None
    fields: Fields
    meter: Meter | None
    findings: list[Finding]
    is_quirky: bool = False
    is_from_pool: bool = False

    @property
    def figures(self) -> list[TableFigure]:
        return [self._figure(key, text) for key, text in self.fields]

    @property
    def value_figures(self) -> list[TableFigure]:
        """Return the figures without `used`, for a table in which that has a column of its own."""
        return [self._figure(key, text) for key, text in self.fields if key != "used"]

    @property
    def has_used(self) -> bool:
        """Say whether `used` is printed.

        It is not for a consumable in the older layout, or one that arrived as a string.
        """
        return [key for key, _ in self.fields] == ["value", "used"]

    @property
    def used_figure(self) -> TableFigure | None:
        for key, text in self.fields:
            if key == "used":
                return self._figure(key, text)
        return None

    def _figure(self, key: str, text: str) -> TableFigure:
        # A past build's fault is what the reader came to see, so it is not tidied away.
        if self.is_quirky or self.value is None or self.value.number is None:
            return TableFigure(key, text)
        raw, scaled = split_amount(text)
        if not raw:
            return TableFigure(key, scaled)
        raw = f"{without_spare_zeros(raw)} {_RAW_LABELS[self.definition.effective_unit]}".strip()
        if scaled in ("", raw):
            return TableFigure(key, raw)
        return TableFigure(key, scaled, raw)


def cell(cluster: Cluster, definition: Definition, values: Mapping[str, Value], stages: Stages) -> ValueCell:
    """Build the table cell of one resource. `values` are one worker's, or `cluster.shared`."""
    findings = list(value_findings(cluster, definition, values))
    value = values.get(definition.name)
    if value is None:
        return ValueCell(definition, None, (), None, findings)

    print_fields = Stages.pool_fields if values is cluster.shared else Stages.worker_fields
    fields = print_fields(stages, definition, value)
    correct = Stages(stages.units)
    is_quirky = stages != correct and fields != print_fields(correct, definition, value)

    meter = None
    usage = usage_of(cluster, definition, values)
    if usage and usage.share is not None:
        meter = Meter(usage.share * 100)
    return ValueCell(definition, value, fields, meter, findings, is_quirky)


def worker_cell(cluster: Cluster, definition: Definition, values: Mapping[str, Value], stages: Stages) -> ValueCell:
    """Make a worker's cell. Without a replica of a cluster-wide resource, it shows the pool's value."""
    if definition.name in cluster.shared and definition.name not in values:
        return cell(cluster, definition, cluster.shared, stages)._replace(findings=[], is_from_pool=True)
    return cell(cluster, definition, values, stages)
