import pytest

from scenarios.cluster import Check
from scenarios.verification.judge import judge
from tests.support.captures import by_format, scenario

BUG_1593 = scenario(by_format("info resource cpus"), by_format("info resource all"), bugs=["bug-1593"])
CPUS = "resource cpus: valtype=numeric flags=BUILTIN\n  see `info worker <name>`\n"
LICENSES = 'resource licenses: desc="Solver seats" valtype=numeric flags=[SHARED, CONSUMABLE] interval=30\n'
POOL = LICENSES + "  value=10.00 used=3.00\n"


def session(cpus=CPUS, listing=POOL):
    return f"(sim) info resource cpus\n{cpus}(sim) info resource all\n{listing}(sim)\n"


@pytest.mark.parametrize(
    "text",
    [
        session(),
        CPUS + POOL,
        session("Name: cpus\nType: numeric\nPer host; try info worker NAME\n", "Name: matlab\ntype: numeric\n"),
        session("cpus is host-based: use info worker\n", "NAME VALTYPE FLAGS\nmatlab numeric SHARED\n"),
        session('Resource "cpus"\n  info worker <name> has its values\n', "licenses\n  desc: Seats for all cpus\n"),
    ],
)
def test_the_fix_of_bug_1593_passes_in_any_layout(text):
    assert judge(BUG_1593, text).verdict == "passed"


@pytest.mark.parametrize(
    ("text", "summary"),
    [
        (session("resource cpus: total=24.00 available=24.00\n valtype=numeric\n"), "this is bug-1593"),
        (session(CPUS + "  total=24.00\n"), "this is bug-1593"),
        (session(listing="resource type: value=X86_64 (reported by 2 worker(s))\n"), "this is bug-1593"),
        (session(listing=POOL + CPUS), "cpus is host-based, but 'info resource all' lists it"),
        (session(listing="licenses numeric SHARED\nmem numeric BUILTIN\n"), "mem is host-based"),
        (session("resource cpus: valtype=numeric\n"), "does not point to 'info worker'"),
        (session(CPUS.replace("numeric", "string")), "is defined as string, not numeric"),
    ],
)
def test_a_sum_or_a_host_based_resource_in_the_list_fails(text, summary):
    result = judge(BUG_1593, text)
    assert result.verdict == "failed"
    assert any(summary in check.summary for check in result.checks)


@pytest.mark.parametrize(
    "text",
    [
        session(listing=""),
        session("no such resource cpus\n"),
        CPUS,
        CPUS + POOL + CPUS.replace("cpus", "mem"),
    ],
)
def test_half_of_the_evidence_is_not_verified(text):
    assert judge(BUG_1593, text).verdict == "not verified"


@pytest.mark.parametrize(
    ("listing", "verdict"),
    [
        (POOL, "passed"),
        (LICENSES, "not verified"),
        (POOL.replace("3.00", "4.00"), "failed"),
        (POOL.replace("=30", "=31"), "failed"),
        (POOL.replace("SHARED", "GLOBAL"), "failed"),
        (POOL.replace("Solver", "Other"), "failed"),
    ],
)
def test_under_values_the_definition_and_the_pool_must_be_the_scenarios(listing, verdict):
    assert judge(scenario(Check("info resource all")), session(listing=listing)).verdict == verdict
