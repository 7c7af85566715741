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
        f"(sim) {CPUS}(sim) {POOL}(sim) ",
        session("Name: cpus\nType: numeric\nPer host; try info worker NAME\n", "Name: matlab\ntype: numeric\n"),
        session("cpus is host-based: use info worker\n", "NAME VALTYPE FLAGS\nmatlab numeric SHARED\n"),
        session('Resource "cpus"\n  info worker <name> has its values\n', "licenses\n  desc: Seats for all cpus\n"),
        session("resource cpus: valtype=numeric interval=0 desc=Processors (host-based: see info worker <name>)\n"),
        session("resource cpus: desc=Processors, see info worker <name>\n"),
        session("resource cpus: valtype=numeric\n  value=n/a (host-based; use info worker <name>)\n"),
        session("error: cpus is host-based, so its value is not defined; try info worker\n"),
        session(listing="resource licenses: value=10.00 used=3.00 flags=SHARED,CONSUMABLE interval=0\n"),
        CPUS + "resource licenses: value=10.00 used=3.00 flags=SHARED,CONSUMABLE interval=0\n(sim) ",
        session(listing=LICENSES + "  value=10.00 (cluster-wide)\n"),
        session(listing=LICENSES + "  value=(unset)\n"),
        session(listing=LICENSES + "  total=10.00 available=7.00\n"),
        session(listing=POOL + "total=1 shared resource(s)\n"),
        session(listing="resource matlab: value=1.00\ntotal=1\n"),
        session(listing="matlab: valtype=numeric\n(host-based resources are left out; use info worker)\n"),
        session(listing=POOL + "type 'info worker <name>' for the others\n"),
        session(listing="name type flags\nlicenses | numeric | SHARED\n"),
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
        (session("resource cpus: desc=Processors total=24.00 available=24.00\n see info worker\n"), "bug-1593"),
        (session("resource cpus: valtype=numeric [total=24.00 available=24.00]\n see info worker\n"), "bug-1593"),
        (session(CPUS + "  desc=Processors total=24.00\n"), "this is bug-1593"),
        (session("total=24.00\n" + CPUS), "this is bug-1593"),
        (session(CPUS + "  value=24.00 (all hosts)\n"), "has a cluster-wide value"),
        (session(listing=POOL + "cpus: valtype=numeric (host-based, see info worker <name>)\n"), "cpus is host-based"),
        (session(listing=POOL + "swp (host-based, see info worker <name>)\n"), "swp is host-based"),
        (session(listing=POOL + "2. cpus: valtype=numeric flags=BUILTIN\n"), "cpus is host-based"),
        (session(listing=POOL + "cpus | numeric | BUILTIN\n"), "cpus is host-based"),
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
        session(listing="no GLOBAL or SHARED resources defined\n"),
        session(listing="GLOBAL and SHARED resources:\nNAME VALTYPE FLAGS\n"),
        session(listing="resource list of the cluster:\n"),
        session(listing="resource all: not found\n"),
        session("error: unknown resource 'cpus' (try info worker all)\n"),
        session("resource cpus: not found\n  try info worker all\n"),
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
        (
            "resource licenses: desc=Solver seats flags=SHARED|CONSUMABLE valtype=numeric value=10.00 used=3.00\n",
            "passed",
        ),
        (
            "resource licenses:\n desc=Solver seats interval=30\n value=10.00 used=3.00 flags=SHARED,CONSUMABLE\n",
            "passed",
        ),
        (LICENSES + "  value=10.00 used=3.00 (cluster-wide)\n", "passed"),
        (LICENSES + "  value=10.00 used=4.00 (cluster-wide)\n", "failed"),
        (LICENSES + "  value=(unset)\n", "not verified"),
        (LICENSES, "not verified"),
        (POOL.replace("3.00", "4.00"), "failed"),
        (POOL.replace("=30", "=31"), "failed"),
        (POOL.replace("SHARED", "GLOBAL"), "failed"),
        (POOL.replace("Solver", "Other"), "failed"),
    ],
)
def test_under_values_the_definition_and_the_pool_must_be_the_scenarios(listing, verdict):
    assert judge(scenario(Check("info resource all")), session(listing=listing)).verdict == verdict
