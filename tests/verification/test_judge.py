import pytest

from scenarios.cluster import Check, Cluster, Definition, Document, Unit, Units, ValType, Value, Worker
from scenarios.readers.capture.parts import same_command
from scenarios.readers.capture.scenario import draft_scenario
from scenarios.readers.session import commands_of
from scenarios.verification.judge import diagnose, judge
from tests.support.captures import (
    BARE_MEM,
    CONSUMABLE,
    GOOD,
    JOB,
    MAXMEM,
    MEM,
    SLOTS,
    TYPE,
    UNSCALED,
    ZERO_TYPE,
    by_format,
    scenario,
    worker,
)

BUG_1590 = scenario(by_format(), bugs=["bug-1590"])
BUG_1800 = scenario(by_format(), bugs=["bug-1800"])
EXACT = scenario(Check("info worker pc13v"))
LOGS = scenario(by_format("trace all", known_open=True), bugs=["bug-1590-logs"])
TRACE = "TRACE resval applied host=pc14v resource=cpus value=8.000000\n"


@pytest.mark.parametrize("document", [BUG_1590, BUG_1800, EXACT, LOGS, scenario()])
@pytest.mark.parametrize("text", ["", "Segmentation fault\n", "(sim) info worker all\n(sim)\n", JOB])
def test_an_empty_or_unrelated_capture_is_not_verified(document, text):
    assert judge(document, text).verdict == "not verified"


def test_a_mismatch_is_explained_by_the_quirk_that_would_print_it():
    result = judge(BUG_1800, UNSCALED)
    (row,) = result.checks[0].mismatches
    assert (result.verdict, result.bugs) == ("failed", {"bug-1800": "failed"})
    assert row.note == "mem is unscaled: this is bug-1800"
    assert (row.before, row.expected, row.observed, row.line) == (BARE_MEM, MEM, BARE_MEM, 6)


def test_a_mismatch_that_a_quirk_explains_counts_against_that_bug_alone():
    both = judge(scenario(by_format(), bugs=["bug-1590", "BUG-1800"]), UNSCALED)
    assert (both.verdict, both.bugs) == ("failed", {"bug-1590": "passed", "BUG-1800": "failed"})
    assert judge(BUG_1590, UNSCALED).verdict == "passed"
    assert judge(BUG_1590, worker(TYPE, "resource cpus: total=16.00 available=16.00")).verdict == "passed"


def test_another_bugs_quirk_fails_the_check_of_a_bug_with_no_quirk_but_not_that_bug():
    result = judge(scenario(Check("info worker pc13v"), bugs=["bug-7"]), UNSCALED)
    assert (result.verdict, result.bugs) == ("failed", {"bug-7": "not verified"})


def test_a_check_speaks_for_the_bug_it_names():
    checks = by_format(bug="bug-1800"), by_format("info resource cpus", bug="bug-1593")
    result = judge(scenario(*checks, bugs=["bug-1800", "bug-1593"]), GOOD)
    assert (result.verdict, result.bugs) == (
        "not verified",
        {"bug-1800": "passed", "bug-1593": "not verified"},
    )
    assert result.checks[1].summary == "the capture has no 'info resource cpus' output; type it, and copy its output"


@pytest.mark.parametrize(
    ("document", "text", "needs"),
    [
        (BUG_1590, worker(MAXMEM, MEM), "a string or boolean value"),
        (BUG_1590, worker("resource arch: total=0.00 available=0.00"), "a string or boolean value"),
        (BUG_1590, worker("resource type: value=<unknown wire tag 5>"), "a string or boolean value"),
        (BUG_1590, worker("resource bigmem: value=<unknown wire tag 5>"), "a string or boolean value"),
        (BUG_1590, worker("resource cpus: value=<unknown wire tag 5>"), "a string or boolean value"),
        (BUG_1590, worker("resource odd: value=<unknown wire tag 5>"), "a string or boolean value"),
        (BUG_1590, worker("resource ut: value=12.5%", "resource it: value=n/a"), "a string or boolean value"),
        (BUG_1590, worker("resource type: value=", "resource model: value=0.0"), "a string or boolean value"),
        (BUG_1800, worker("resource tmp: value=512.000000 used=0.000000"), "a consumable size"),
        (BUG_1800, worker(TYPE, MAXMEM, SLOTS), "a consumable size"),
        (BUG_1800, worker("resource mem: value=20684476416.000000 (19.26 GB)"), "a consumable size"),
    ],
)
def test_a_capture_with_no_line_that_exercises_the_bug_is_not_verified(document, text, needs):
    result = judge(document, text)
    assert result.verdict == "not verified"
    assert needs in result.checks[0].summary


def test_under_values_a_missing_worker_or_value_is_named():
    advice = "load the scenario's cluster, and copy all of the output"
    assert judge(EXACT, worker(TYPE, MAXMEM, MEM)).checks[0].summary == f"slots is missing; {advice}"
    result = judge(scenario(Check("info worker all")), GOOD)
    assert (result.verdict, result.checks[0].summary) == (
        "not verified",
        f"the capture has no values of worker pc14v; {advice}",
    )


def test_under_values_what_the_scenario_lacks_is_not_checked():
    result = judge(EXACT, worker(TYPE, MAXMEM, SLOTS, MEM, "resource extra: value=1.000000"))
    assert result.verdict == "passed"
    assert [line.text for line in result.not_checked] == ["resource extra: value=1.000000"]


@pytest.mark.parametrize(
    "line",
    [
        "resource mem: value=20684476416.000000 (19.26 GB) used=87960930222080.000000 (81920.00 GB)",
        "resource mem: value=20684476416.000 (19.26 GiB) used=0.000",
        "resource swp: value=2048.000000 (2.00 GB) used=512.000000 (512.00 MB)",
        "resource swp: value=2147483648.000000 (2.00 GB) used=536870912.000000 (0.50 GB)",
        "resource tmp: value=512.000000 (512 bytes) used=0.000000 (0.00 KB)",
        "resource tmp: value=-nan used=inf",
        "resource tmp: value=2048.000000 (2.00 KB) used=512.000000",
        "resource tmp: value=2048.00 (2.00 KB) used=0.00",
        "resource swp: value=2048.000000 (2.00 GB) used=0.000000",
        "resource swp: value=2147483648.000000 (2.00 GB) used=512.000000",
        "resource scratch: value=2199023255552.00 used=0.00",
        "resource scratch: value=2199023255552.000000 (2.00 TB) used=0.000000 (0 B)",
        "resource slots: value=16 used=4",
        "resource cpus: value=1.6e+01",
        "resource cpus: value=<unknown wire tag 9>",
    ],
)
def test_nothing_fails_over_a_detail_that_is_not_on_record(line):
    assert judge(BUG_1800, worker(MEM, line)).verdict == "passed"


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("resource maxmem: value=33182072832.000000 (33.18 GB)", "disagrees with its raw figure, 30.90 GB"),
        (
            "resource swp: value=2048.000000 (2.00 KB) used=0.000000 (0 B)",
            "disagrees with its raw figure, 2.00 GB",
        ),
        ("resource maxmem: value=33182072832.000000 (31 GB)", "without two decimals"),
        ("resource maxmem: value=33182072832.000000", "not units mode 'both'"),
        ("resource tmp: value=2048.000000 (2.00 KB) used=2048.000000", "not units mode 'both'"),
        ("resource swp: value=512.000000 used=256.000000", "not units mode 'both'"),
        ("resource swp: value=2048.000000 (2.00 GB) used=512.000000", "not units mode 'both'"),
        ("resource type: value=0.00 used=0.00", "is a string, but is printed as a number"),
        ("resource type: value=0.000000 (0 B)", "is a string, but is printed as a number"),
        ("resource slots: value=16.000000 (16 B) used=4.000000 (4 B)", "is no size"),
        ("resource slots: value=16.000000 used=4.000000", "keeps two decimals"),
        ("resource bigmem: value=1", "neither true nor false"),
        ("resource model: value=0.000000", "is a string, but is printed as a number"),
        ("resource maxmem: value=lots", "cannot be read"),
    ],
)
def test_what_no_quirk_explains_is_a_new_difference(line, note):
    result = judge(BUG_1800, worker(MEM, line))
    (row,) = result.checks[0].mismatches
    assert (result.verdict, row.state) == ("failed", "new")
    assert note in row.note


def test_a_build_that_lost_all_scaling_cannot_pass_as_raw():
    raw = worker("resource maxmem: value=33182072832.000000", "resource mem: value=20684476416.000000 used=0.000000")
    raw_check = scenario(by_format(units=Units.RAW), bugs=["bug-1800"])
    assert judge(BUG_1800, raw).verdict == "failed"
    assert judge(raw_check, raw).verdict == "passed"
    assert judge(raw_check, GOOD).verdict == "failed"
    assert judge(raw_check, worker("resource maxmem: value=33182072832.000000", BARE_MEM)).verdict == "failed"
    two_modes = scenario(by_format(), by_format(units=Units.RAW), bugs=["bug-1800"])
    assert judge(two_modes, GOOD + raw).verdict == "passed"
    assert judge(two_modes, GOOD).verdict == "not verified"


def test_a_wrong_figure_is_new_even_on_a_line_that_a_quirk_explains():
    exact = scenario(Check("info worker pc13v"), bugs=["bug-1590"])
    assert judge(exact, UNSCALED).verdict == "passed"
    assert judge(exact, UNSCALED.replace("20684476416", "20684476417")).verdict == "failed"


def test_a_known_open_check_is_reported_but_the_run_passes_and_it_says_when_it_starts_passing():
    silent = judge(LOGS, TRACE)
    assert (silent.verdict, silent.bugs) == ("passed", {"bug-1590-logs": "failed"})
    assert silent.checks[0].summary == "bigmem has no trace line: this is bug-1590-logs"
    mended = judge(LOGS, TRACE + "resval applied host=pc14v resource=bigmem value=true\n")
    assert mended.bugs == {"bug-1590-logs": "passed"}
    assert "started to pass" in mended.checks[0].summary


def test_a_log_of_hosts_that_may_have_no_boolean_proves_nothing():
    assert judge(LOGS, TRACE.replace("pc14v", "other")).bugs == {"bug-1590-logs": "not verified"}


def test_every_kind_of_difference_is_listed_however_many_there_are():
    many = "".join(worker(TYPE, BARE_MEM, name=f"n{n}") for n in range(500)) + worker(ZERO_TYPE)
    (check,) = judge(BUG_1590, many).checks
    assert (check.verdict, check.differences, check.checked) == ("failed", 501, 1001)
    assert len(check.rows) < 100
    assert check.mismatches[-1].observed == ZERO_TYPE


def test_trace_is_not_among_the_commands_to_type():
    checks = [Check("info  worker all"), Check("trace all"), Check("info job 7", baseline="x"), by_format()]
    assert list(map(same_command, commands_of(Document("", checks=tuple(checks))))) == ["info worker all", "info job 7"]


def test_the_scenario_made_from_the_fixed_sample_passes_it_and_fails_the_unscaled_one(shared):
    fixed, unscaled = ((shared / "transcripts" / name).read_bytes().decode() for name in ("fixed.txt", "unscaled.txt"))
    document = draft_scenario(fixed, "fixed.txt", "made").document
    assert (judge(document, fixed).verdict, judge(document, unscaled).verdict) == ("passed", "failed")


@pytest.mark.parametrize(
    "line",
    [
        "resource swp: value=2048.000000 (2.00 GB) used=512.00",
        "resource mem: value=20684476416.000000 (19.26 GB) used=0.00",
        "resource mem: value=20684476416.00 used=0.000000 (0 B)",
    ],
)
def test_one_unscaled_amount_of_the_two_is_still_bug_1800(line):
    assert judge(BUG_1800, worker(line)).bugs == {"bug-1800": "failed"}
    assert diagnose(worker(line)).bugs_present == ["bug-1800"]


def test_sizes_that_were_not_scaled_do_not_show_the_fix_of_bug_1800():
    scratch = Definition("scratch", ValType.NUMERIC, CONSUMABLE, unit=Unit.BYTES)
    cluster = Cluster(
        [scratch, Definition("swp", ValType.NUMERIC, CONSUMABLE)], [Worker("a", {"swp": Value.of(512, 256)})]
    )
    any_cluster, exact = (
        scenario(each, bugs=["bug-1800"], cluster=cluster) for each in (by_format(), Check("info worker a"))
    )
    line = "resource scratch: value=2199023255552.000000 used=549755813888.000000"
    assert judge(any_cluster, worker(line)).verdict == "not verified"
    assert judge(exact, worker("resource swp: value=512.000000 used=256.000000", name="a")).verdict == "failed"


@pytest.mark.parametrize("line", [TYPE, "resource model: value=7950", "resource bigmem: value=true"])
def test_any_known_string_or_boolean_shows_the_fix_of_bug_1590(line):
    assert judge(BUG_1590, worker(line)).verdict == "passed"


def test_known_open_excuses_a_failure_but_no_lack_of_evidence():
    assert judge(LOGS, "resval applied host=zz resource=type value=X").verdict == "not verified"
    assert judge(scenario(Check("info worker all", known_open=True)), GOOD).verdict == "not verified"


def test_a_bug_whose_checks_are_all_known_open_passes_only_when_they_all_do():
    checks = Check("info worker pc13v", known_open=True), Check("info job 7", baseline="done", known_open=True)
    result = judge(scenario(*checks, bugs=["bug-7"]), GOOD + JOB)
    assert (result.verdict, result.bugs) == ("passed", {"bug-7": "failed"})
