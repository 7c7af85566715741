"""One value as a table shows it: the very fields of its terminal line, with its meter and findings."""

from collections.abc import Mapping
from typing import NamedTuple

from scenarios.cluster import Cluster, Definition, Value
from scenarios.cluster.findings import Finding, usage_of, value_findings
from scenarios.formatters.lines import Fields
from scenarios.formatters.stages import Stages


class Meter(NamedTuple):
    percent: float

    @property
    def over(self) -> bool:
        return self.percent > 100

    @property
    def label(self) -> str:
        return f"{self.percent:,.0f}%" if abs(self.percent) < 1e9 else f"{self.percent:.0e}%"


class Cell(NamedTuple):
    """`value` is None where nothing was reported."""

    definition: Definition
    value: Value | None
    fields: Fields
    meter: Meter | None
    findings: list[Finding]


def cell(cluster: Cluster, definition: Definition, values: Mapping[str, Value], stages: Stages) -> Cell:
    """`values` are one worker's, or `cluster.shared`."""
    value = values.get(definition.name)
    print_fields = stages.pool_fields if values is cluster.shared else stages.worker_fields
    usage = usage_of(cluster, definition, values)
    share = usage.share if usage else None
    return Cell(
        definition,
        value,
        print_fields(definition, value) if value else (),
        None if share is None else Meter(share * 100),
        list(value_findings(cluster, definition, values)),
    )
