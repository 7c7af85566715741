"""The expected lines are those of the records and the rendering rules, written out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.cluster import Cluster, Flag, Units, Value, Worker
from scenarios.errors import InputError
from scenarios.formatters.commands import parse_command, render
from scenarios.formatters.comparison import compare
from scenarios.formatters.diff import diff_rows, fold, unified
from scenarios.formatters.lines import Role
from scenarios.formatters.log_sites import log_sites
from scenarios.formatters.quirks import QUIRKS, quirks_of, stages_for
from scenarios.readers.scenario_file import read_scenario
from tests.support.clusters import SAMPLE, definitions, non_numerics, texts, values_for

CLUSTER = read_scenario(SAMPLE).cluster


def show(command, revision="expected", units="both", cluster=CLUSTER):
    return [
        line.text for line in render(cluster, parse_command(command), stages_for(quirks_of(revision), Units(units)))
    ]


def one_value(definition, value):
    return read_scenario(f"slug: s\nresources: [{definition}]\nworkers: [{{name: w, values: {value}}}]").cluster


def test_info_worker_picks_each_line_by_its_wire_tag():
    assert show("info worker pc13v") == [
        "worker pc13v:",
        "  resource type: value=X86_64",
        "  resource bigmem: value=true",
        "  resource cpus: value=16.000000",
        "  resource maxmem: value=33182072832.000000 (30.90 GB)",
        "  resource slots: value=16.00 used=4.00",
        "  resource mem: value=20684476416.000000 (19.26 GB) used=87960930222080.000000 (80.00 TB)",
        "  resource odd: value=<unknown wire tag xvalue>",
        "  load metrics:",
        "    resource r1m: value=0.250000",
    ]


@pytest.mark.parametrize(
    ("wire", "text"),
    [
        *((wire, "1.000000") for wire in ("ivalue32", "ivalue64", "uvalue32", "uvalue64", "fvalue")),
        ("svalue", "1"),
        ("bvalue", "true"),
    ],
)
@pytest.mark.parametrize("valtype", ["numeric", "string", "boolean"])
def test_the_wire_tag_decides_whatever_the_valtype(wire, text, valtype):
    cluster = one_value(f"{{name: x, valtype: {valtype}}}", f"{{x: {{value: 1, wire: {wire}}}}}")
    assert show("info worker w", cluster=cluster)[1] == f"  resource x: value={text}"


@pytest.mark.parametrize("units", list(Units))
def test_a_consumable_without_a_unit_keeps_two_decimals_in_every_mode(units):
    assert "  resource slots: value=16.00 used=4.00" in show("info worker pc13v", units=units)


def test_raw_mode_prints_a_sized_consumable_bare():
    assert "  resource mem: value=20684476416.000000 used=87960930222080.000000" in show("info worker all", units="raw")


def test_consumable_swap_is_scaled_from_megabytes_and_used_defaults_to_zero():
    cluster = one_value("{name: swp, valtype: numeric, flags: [CONSUMABLE]}", "{swp: 2048}")
    assert (
        show("info worker w", cluster=cluster)[1] == "  resource swp: value=2048.000000 (2.00 GB) used=0.000000 (0 B)"
    )


@pytest.mark.parametrize(("name", "scaled"), [("mem", "2.00 KB"), ("tmp", "2.00 KB"), ("swp", "2.00 GB")])
@pytest.mark.parametrize("revision", ["expected", "before-1800"])
def test_sizes_are_scaled_as_load_metrics_too(name, scaled, revision):
    cluster = one_value(f"{{name: {name}, valtype: numeric, flags: [DYNAMIC]}}", f"{{{name}: 2048}}")
    assert show("info worker w", revision, cluster=cluster)[1:] == [
        "  load metrics:",
        f"    resource {name}: value=2048.000000 ({scaled})",
    ]


def test_info_resource_all_lists_the_global_and_shared_ones_with_their_pool_values():
    assert show("info resource all") == [
        "resource licenses:",
        "  desc=Floating solver licences",
        "  valtype=numeric",
        "  flags=SHARED,CONSUMABLE",
        "  interval=0",
        "  value=10.00 used=3.00",
        "resource scratch:",
        "  desc=",
        "  valtype=numeric",
        "  flags=GLOBAL,CONSUMABLE",
        "  interval=30",
        "  value=2199023255552.000000 (2.00 TB) used=549755813888.000000 (512.00 GB)",
    ]


def test_a_host_based_resource_points_to_info_worker_and_has_no_value():
    assert show("info resource cpus") == [
        "resource cpus:",
        "  desc=Processors",
        "  valtype=numeric",
        "  flags=BUILTIN",
        "  interval=0",
        "  host-based: see 'info worker <name>' for per-host values",
    ]


def test_all_nine_flags_print_by_name():
    flags = "BUILTIN,DYNAMIC,GLOBAL,SHARED,EXTERNAL,RELEASE,DEFAULT_HOST,CONSUMABLE,LIMIT"
    assert f"  flags={flags}" in show(
        "info resource x", cluster=one_value(f"{{name: x, valtype: numeric, flags: [{flags}]}}", "{}")
    )


def test_the_trace_has_a_line_for_every_value():
    assert show("trace pc13v")[:3] == [
        "resval applied host=pc13v resource=type value=X86_64",
        "resval applied host=pc13v resource=bigmem value=true",
        "resval applied host=pc13v resource=cpus value=16.000000",
    ]


def test_todays_trace_is_silent_about_booleans():
    assert set(show("trace all")) - set(show("trace all", "after-1800")) == {
        "resval applied host=pc13v resource=bigmem value=true"
    }


@pytest.mark.parametrize(
    ("value", "outcomes"),
    [
        (Value.of(1.5), ["logs the value"] * 3),
        (Value.of("X86_64"), ["logs the value", "which=N (non-numeric)", "logs nothing"]),
        (Value.of(True), ["skips it", "which=N (non-numeric)", "logs nothing"]),
        (Value.of(7, wire="ivalue32"), ["not on record", "which=N (non-numeric)", "logs nothing"]),
    ],
)
def test_the_three_log_sites_do_what_the_record_says(value, outcomes):
    assert [site.text for site in log_sites(value)] == outcomes


def test_before_1590_anything_but_an_fvalue_is_zero_in_both_commands():
    assert show("info worker pc13v", "before-1590")[1:4] == [
        "  resource type: total=0.00 available=0.00",
        "  resource bigmem: total=0.00 available=0.00",
        "  resource cpus: total=16.00 available=16.00",
    ]
    assert show("info resource type", "before-1590") == ["resource type: total=0.00 available=0.00", "  valtype=string"]
    integer = one_value("{name: x, valtype: numeric}", "{x: {value: 5, wire: ivalue32}}")
    assert show("info worker w", "before-1590", cluster=integer)[1] == "  resource x: total=0.00 available=0.00"


def test_after_1590_strings_and_booleans_are_shown_and_numerics_are_unchanged():
    assert show("info worker pc13v", "after-1590")[1:4] == [
        "  resource type: value=X86_64",
        "  resource bigmem: value=true",
        "  resource cpus: total=16.00 available=16.00",
    ]


def test_before_1593_every_resource_is_listed_and_summed():
    assert show("info resource all", "before-1593")[:6] == [
        "resource type: value=X86_64 (reported by 2 worker(s))",
        "  valtype=string",
        "resource bigmem: value=true (reported by 1 worker(s))",
        "  valtype=boolean",
        "resource cpus: total=24.00 available=24.00",
        "  valtype=numeric",
    ]


def test_the_older_layout_leaves_the_pool_alone():
    assert show("info resource licenses", "after-1593")[-1] == "  value=10.00 used=3.00"


@pytest.mark.parametrize("units", list(Units))
def test_before_1800_consumables_are_unscaled_in_both_commands(units):
    assert "  resource mem: value=20684476416.00 used=87960930222080.00" in show(
        "info worker all", "before-1800", units
    )
    assert show("info resource scratch", "before-1800", units)[-1] == "  value=2199023255552.00 used=549755813888.00"


@pytest.mark.parametrize("quirk", [quirk for quirk in QUIRKS.values() if quirk.bug], ids=lambda quirk: quirk.bug)
def test_a_bugs_before_and_after_differ_by_its_quirk_alone(quirk):
    assert quirks_of(quirk.before) ^ quirks_of(quirk.after) == {quirk.name}


def test_a_comparison_says_what_changed_and_why():
    worker, resource = parse_command("info worker pc13v"), parse_command("info resource cpus")
    assert compare(CLUSTER, worker, Units.BOTH, "before-1800", "expected").sentence == (
        "1 of 10 lines changes, for mem. "
        "Only in before-1800, consumable sizes are printed as bare figures, never scaled (bug-1800)."
    )
    assert compare(CLUSTER, resource, Units.BOTH, "before-1800", "expected").sentence.startswith("Nothing changes")


def test_a_diff_marks_words_and_folds_all_but_the_context_and_the_heading():
    same = [f"  resource r{n}: value=1" for n in range(7)]
    rows = list(
        diff_rows(
            ["worker a:", *same, "  resource x: value=1 used=2"], ["worker a:", *same, "  resource x: value=1 used=3"]
        )
    )
    assert [span.text for span in rows[-1].after if span.changed] == ["3"]
    assert [(len(block.rows), block.folded) for block in fold(rows)] == [(1, False), (5, True), (3, False)]
    assert unified(rows).splitlines()[-2:] == ["-  resource x: value=1 used=2", "+  resource x: value=1 used=3"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("info job 7", "cannot be shown"),
        ("info worker pc13", "did you mean 'pc13v'"),
        ("info resource cpu", "did you mean 'cpus'"),
    ],
)
def test_a_wrong_command_is_explained(command, message):
    with pytest.raises(InputError, match=message):
        show(command)


@given(definitions, non_numerics, st.sampled_from(Units))
def test_no_non_numeric_is_ever_shown_as_a_number(definition, value, units):
    values = {definition.name: value}
    cluster = Cluster([definition], [Worker("w", values)], values if definition.cluster_wide else {})
    expected = "<unknown wire tag xvalue>" if value.wire == "xvalue" else value.text
    for command in ("info worker all", "info resource all", "trace all"):
        for line in render(cluster, parse_command(command), stages_for(units=units)):
            if line.role is Role.VALUE:
                assert line.fields[-1][0] == "value"
                assert line.fields[-1][1] == expected or (not expected.isprintable() and "total" not in line.text)


@given(definitions.filter(lambda each: Flag.SHARED in each.flags), st.data(), st.sampled_from(Units))
def test_the_worker_and_resource_views_agree_on_a_value(definition, data, units):
    values = {definition.name: data.draw(values_for(definition))}
    cluster = Cluster([definition], [Worker("w", values)], values)
    worker, resource = (show(f"info {view} all", units=units, cluster=cluster)[-1] for view in ("worker", "resource"))
    assert worker.strip() == f"resource {definition.name}: {resource[2:]}".strip()


@given(texts)
def test_a_string_cannot_forge_a_line_or_steer_a_terminal(text):
    cluster = Cluster(CLUSTER.definitions, [Worker("w", {"type": Value.of(f"{text}\n\x1b[2J")})])
    (line,) = "\n".join(show("trace w", cluster=cluster)).splitlines()
    assert line.endswith(r"\n\x1b[2J")
