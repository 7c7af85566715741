import pytest

from scenarios.cluster import Check, Flag, Match, Unit, Units, ValType, Value
from scenarios.errors import InputError
from scenarios.readers.capture.scenario import draft_scenario, looks_like_capture, read_capture_scenario
from tests.support.captures import CLUSTER, GOOD, JOB, MAXMEM, ZERO_TYPE, worker


def draft(text):
    return draft_scenario(text, "paste", "new")


def test_workers_values_and_checks_are_read():
    document = draft(GOOD).document
    assert document.cluster.workers == CLUSTER.workers[:1]
    assert document.cluster.definition("mem").flags == {Flag.CONSUMABLE}
    assert document.checks == (Check("info worker pc13v"),)


def test_a_destroyed_value_is_asked_for_and_never_stored_as_a_number():
    found = draft(worker(ZERO_TYPE, "resource arch: total=0.00 available=0.00", "resource cpus: total=8.00"))
    assert found.document.cluster.workers[0].values == {"cpus": Value("fvalue", "8")}
    assert [question[:2] for question in found.questions] == [("pc13v", "type"), ("pc13v", "arch")]
    assert "no line shows its type; taken as a string" in found.guesses["arch"]
    assert found.document.checks[0].match is Match.FORMAT


def test_a_summed_value_is_asked_for():
    text = "(sim) info resource all\nresource cpus: total=24.00 available=24.00\nresource seats: total=20.00\n(sim) "
    found = draft(text)
    assert [question[:2] for question in found.questions] == [("worker1", "cpus"), ("", "seats")]
    assert not found.document.cluster.shared
    assert not found.document.cluster.workers[0].values


def test_definitions_and_the_pool_come_from_info_resource():
    text = '(sim) info resource all\nresource licenses: desc="Solver seats" valtype=numeric '
    cluster = draft(
        text + "flags=[XCE_RESF_SHARED, consumable] interval=30\n value=10.00 used=3.00\n(sim) "
    ).document.cluster
    assert cluster.definitions == CLUSTER.definitions[-1:]
    assert cluster.shared == CLUSTER.shared


@pytest.mark.parametrize(
    ("body", "valtype", "unit", "value"),
    [
        ("value=true", ValType.BOOLEAN, None, Value("bvalue", "true")),
        ("value=0700", ValType.STRING, None, Value("svalue", "0700")),
        (
            "value=18446744073709551615.000000",
            ValType.NUMERIC,
            None,
            Value("uvalue64", "18446744073709551615"),
        ),
        ("value=2048.000000 (2.00 KB)", ValType.NUMERIC, Unit.BYTES, Value("fvalue", "2048")),
        ("value=2048.000000 (2.00 GB)", ValType.NUMERIC, Unit.MEGABYTES, Value("fvalue", "2048")),
        ("value=2.00 KB", ValType.NUMERIC, Unit.BYTES, Value("fvalue", "2048")),
    ],
)
def test_an_unknown_resource_gets_the_type_and_unit_that_its_line_shows(body, valtype, unit, value):
    cluster = draft(worker(f"resource x: {body}")).document.cluster
    assert (cluster.definition("x").valtype, cluster.definition("x").unit) == (valtype, unit)
    assert cluster.workers[0].values["x"] == value


def test_swap_printed_in_bytes_is_kept_in_megabytes():
    cluster = draft(worker("resource swp: value=2147483648.000000 (2.00 GB)")).document.cluster
    assert cluster.workers[0].values["swp"].text == "2048"


def test_the_check_takes_the_units_mode_of_the_capture():
    assert draft(worker(MAXMEM.removesuffix(" (30.90 GB)"))).document.checks[0].units is Units.RAW


def test_any_other_command_becomes_a_baseline():
    baseline = "job 7: state=running\n  started=10:41:07 host=pc13v\n"
    check = Check("info job 7", baseline=baseline, masks=(r"(?<=started=)\d\d:\d\d:\d\d",))
    assert draft(JOB + "(sim) quit\nbye\n").document.checks == (check,)


def test_the_importer_is_told_what_was_guessed_and_left_out():
    _, notes = read_capture_scenario(f"{ZERO_TYPE}\n", "paste", "new")
    assert notes == [
        "No heading names the worker, so it is called worker1.",
        "type: the build printed total=0.00 available=0.00, so it was left out; give it in the editor",
    ]


def test_text_with_nothing_in_it_is_refused():
    with pytest.raises(InputError, match="nothing to make a scenario of"):
        draft("hello\n(sim)\n")


def test_a_capture_is_told_from_a_scenario_file_that_quotes_one():
    assert looks_like_capture(GOOD)
    assert looks_like_capture(MAXMEM)
    assert looks_like_capture(JOB)
    assert not looks_like_capture(f"description: |\n  (sim) {MAXMEM}\nslug: a\nresources: []\n")
    assert not looks_like_capture(f'{{"description": "{MAXMEM}"}}')
    assert not looks_like_capture("NodeName=cn1 CPUTot=4")
