import pytest

from scenarios.cluster.findings import pool_findings, worker_findings
from scenarios.formatters.cells import cell
from scenarios.formatters.findings import explain
from scenarios.formatters.stages import Stages
from scenarios.readers.scenario_file import read_scenario

RESOURCES = """
slug: s
resources:
  - {name: maxmem, valtype: numeric}
  - {name: maxswap, valtype: numeric}
  - {name: mem, valtype: numeric, flags: [CONSUMABLE]}
  - {name: swp, valtype: numeric, flags: [CONSUMABLE]}
  - {name: slots, valtype: numeric, flags: [CONSUMABLE]}
  - {name: jobs, valtype: numeric, flags: [CONSUMABLE], capacity: slots}
  - {name: licenses, valtype: numeric, flags: [SHARED, CONSUMABLE]}
  - {name: seats, valtype: numeric, flags: [SHARED]}
shared: {licenses: {value: 10, used: 3}}
"""


def cluster_with(values):
    return read_scenario(f"{RESOURCES}workers: [{{name: w, values: {{{values}}}}}]").cluster


@pytest.mark.parametrize(
    ("values", "finding"),
    [
        (
            "maxmem: 33182072832, mem: {value: 20684476416, used: 87960930222080}",
            "used (80.00 TB) exceeds maxmem (30.90 GB). It may be 80.00 MB, scaled twice by 1024.",
        ),
        ("slots: {value: 16, used: 17}", "used (17.00) exceeds its capacity (16.00)."),
        ("slots: 2, jobs: {value: 9, used: 3}", "used (3.00) exceeds slots (2.00)."),
        (
            "maxswap: 1 GB, swp: {value: 0, used: 2048}",
            "used (2.00 GB) exceeds maxswap (1.00 GB). It may be 2.00 MB, scaled once by 1024.",
        ),
        ("slots: {value: many, wire: svalue}", "It arrived as svalue, a string, but is defined as numeric."),
        ("slots: {value: 1, wire: xvalue}", "Its wire tag 'xvalue' is unknown, so it is not read as a number."),
        ("maxmem: .nan", "It is not a finite number."),
        ("slots: {value: 1, used: .inf}", "It is not a finite number."),
        ("maxmem: -1", "It is a negative amount."),
        (
            "licenses: {value: 12, used: 3}",
            "This replica disagrees with the shared pool, which has value=10.00 used=3.00.",
        ),
    ],
)
def test_doubtful_data_has_a_finding(values, finding):
    cluster = cluster_with(values)
    assert [explain(each) for each in worker_findings(cluster, cluster.workers[0])] == [finding]


@pytest.mark.parametrize(
    "values",
    [
        "slots: {value: 16, used: 16}",
        "mem: {value: 1, used: 5}",
        "maxswap: 4 GB, swp: {value: 0, used: 4096}",
        "licenses: 10",
    ],
)
def test_sound_data_has_none(values):
    cluster = cluster_with(values)
    assert worker_findings(cluster, cluster.workers[0]) == []


def test_a_shared_resource_without_a_pool_value_is_a_finding():
    assert [(each.definition.name, each.kind) for each in pool_findings(cluster_with(""))] == [
        ("seats", "no-pool-value")
    ]


@pytest.mark.parametrize(
    ("capacity", "label"), [("16", "25%"), ("2", "200%"), ("0", None), ("-1", None), (".inf", None), (".nan", None)]
)
def test_a_meter_needs_a_finite_positive_capacity_and_is_never_clamped(capacity, label):
    cluster = cluster_with(f"slots: {{value: {capacity}, used: 4}}")
    meter = cell(cluster, cluster.definition("slots"), cluster.workers[0].values, Stages()).meter
    assert (meter and meter.label) == label
