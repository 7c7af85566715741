"""`xceweb ci`, with real git, a program of a few lines, and this machine's database."""

import pytest

from scenarios.bugs.editing import create_bug
from scenarios.gate.answer import gate_named
from scenarios.gate.report import report_of
from scenarios.gitea.pull_requests.texts import comment_body
from scenarios.guards.pull_proofs import pull_findings
from scenarios.runs.models.runs import Run, Suite
from tests.support.proving import Team
from tests.support.site import free_port
from tests.support.unit_tests import CI, evidence

pytestmark = pytest.mark.django_db
REPORT = "echo \"<testsuite><testcase name='test_ask'>$1</testcase></testsuite>\" > report.xml"


@pytest.fixture
def team(checkout):
    team = Team(checkout)
    team.guard("bug-1", "ask")
    team.commit("Start", ask="echo right")
    return team


def declare(team, tables):
    path = team.checkout.folder / "xceweb.toml"
    path.write_text(path.read_text() + tables)


def with_tests(team, script, command="sh test.sh"):
    team.checkout.write("test.sh", script)
    declare(team, f'[tests]\ncommand = "{command}"\nresults = "report.xml"\n')


def ci(team, *arguments, ref="refs/heads/main"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GITHUB_SHA", team.repository.git("rev-parse", "HEAD"))
        patch.setenv("GITHUB_REF", ref)
        patch.setenv("GITHUB_HEAD_REF", "topic")
        patch.setenv("GITHUB_BASE_REF", "main")
        return team.checkout.xceweb("ci", "--store", *arguments)


def state(team):
    return report_of(gate_named(team.repository.git("rev-parse", "HEAD"))).state


def test_one_line_builds_runs_sends_and_answers(team):
    with_tests(team, REPORT)
    team.commit("Add a test")
    ran = ci(team)
    assert (ran.code, state(team), evidence("bug-1")) == (0, "success", "passing"), ran.out + ran.err
    assert ("passed       ask" in ran.out, "1 test: 1 passed" in ran.out) == (True, True)
    assert "Nothing blocks it" in ran.out.splitlines()[-1]

    team.commit("Break it", ask="echo wrong")
    assert (ci(team).code, state(team)) == (1, "failure")


def test_no_variant_runs_anothers_build(team):
    """Like make, this build does nothing where its program is there already."""
    make = "test -e built.sh || {{ echo KIND={}; cat sim.sh; }} > built.sh"
    team.checkout.configure(make=make.format("plain"), exec="sh built.sh")
    declare(team, f'[variants.asan]\nmake = "{make.format("asan")}"\n')
    for kind, variant in (("plain", "default"), ("asan", "asan")):
        team.checkout.scenario(kind, {"run": "kind", "expect": kind}, variants=[variant], format=3)
    team.commit("Add a variant", kind="echo $KIND")
    team.checkout.write("built.sh", "exit 3")
    before = team.state()
    ran = ci(team)
    assert (ran.code, state(team), team.state()) == (0, "success", before), ran.out + ran.err
    ran_as = set(Run.objects.values_list("suite__variant", "scenario__slug"))
    assert ran_as == {("", "ask"), ("", "plain"), ("asan", "ask"), ("asan", "asan")}


def test_what_other_jobs_owe_does_not_fail_this_one(team):
    team.guard("bug-2", "more")
    with_tests(team, REPORT)
    declare(team, "[variants.slow]\ntimeout = 60\n[variants.valgrind]\npull_requests = false\n")
    team.commit("Owe more", more="echo right")
    for arguments in (["--shard", "2/2"], ["--variant", "slow", "--shard", "1/2"]):
        assert (ci(team, *arguments).code, state(team)) == (0, "pending")
    assert (ci(team, "--variant", "default", "--shard", "1/2").code, state(team)) == (0, "success")

    team.repository.git("tag", "v1.0")
    assert "== valgrind: scenarios" in ci(team, ref="refs/tags/v1.0").out


@pytest.mark.parametrize(
    ("make", "script", "said"),
    [
        ("echo 'sim.c:3: error: no'; exit 2", REPORT, "sim.c:3: error: no"),
        ("", f"{REPORT}; exit 1", "it failed, though its report shows no failure"),
        ("", "true", "it wrote no new report at report.xml"),
        ("", "echo '<testsuite>' > report.xml", "its report cannot be read"),
        ("", f"set -- '<failure/>'; {REPORT}", "failed  test_ask"),
    ],
)
def test_whatever_goes_wrong_is_a_failed_result(team, make, script, said):
    team.checkout.write("make.sh", make)
    team.checkout.write("report.xml", "<testsuite><testcase name='left_over'/></testsuite>")
    with_tests(team, script)
    team.commit("Break it")
    ran = ci(team)
    assert (ran.code, state(team), said in ran.out) == (1, "failure", True), ran.out + ran.err


def test_a_build_that_makes_no_program_is_a_failed_result(team):
    team.checkout.configure(make="true", exec="./sim")
    team.commit("Build nothing")
    assert (ci(team).code, state(team)) == (1, "failure")


def test_results_that_are_not_kept_exit_2(team, monkeypatch):
    monkeypatch.setenv("XCEWEB_TOKEN", "token")
    ran = team.checkout.xceweb("ci", "--server", f"http://127.0.0.1:{free_port()}")
    assert (ran.code, "not kept" in ran.err, "passed       ask" in ran.out) == (2, True, True)


def test_with_nowhere_to_keep_them_the_results_alone_decide(team):
    assert team.checkout.xceweb("ci").code == 0
    team.commit("Break it", ask="echo wrong")
    assert (team.checkout.xceweb("ci").code, Run.objects.count()) == (1, 0)


def test_a_laptops_run_is_a_trial_and_says_so_once(team):
    ci(team)
    team.commit("Break it", ask="echo wrong")
    for command in ("run", "ci"):
        ran = team.checkout.xceweb(command, "--store")
        assert (ran.code, ran.err.count("trial"), evidence("bug-1")) == (1, 1, "passing"), ran.err


def test_running_one_scenario_leaves_the_others_owed(team):
    team.guard("bug-2", "more")
    team.commit("Owe more", more="echo right")
    team.checkout.run("scenarios/ask.yaml", "--store")
    assert state(team) == "pending"


def test_another_text_than_the_commits_is_a_trial(team):
    team.commit("Break it", ask="echo wrong")
    team.checkout.write("mine.yaml", "format: 2\nslug: ask\nbugs: [bug-1]\nsteps: [{run: ask, expect: wrong}]")
    ran = team.checkout.run("mine.yaml", "--store", "--branch", "main")
    assert (ran.code, "trial" in ran.err, evidence("bug-1")) == (0, True, "none")
    assert list(Suite.objects.values_list("is_trial", flat=True)) == [True]


def test_a_pull_requests_fixes_are_proven_against_its_merge_base_and_block_nothing(team):
    for number in range(10, 17):
        severity = "critical" if number == 16 else "low"
        create_bug(CI, title="Old", public_id=f"bug-{number}", status="fixed", files=["sim.sh"], severity=severity)
    create_bug(CI, title="Elsewhere", public_id="bug-9", status="fixed", files=["other.c"], severity="critical")
    team.commit("Add two commands", more="echo wrong", same="echo right")
    ci(team)
    team.repository.git("switch", "--create", "topic")
    team.commit("Fix bug-2", more="echo right")
    team.guard("bug-2", "more")
    team.guard("bug-3", "same")
    head = team.commit("Add scenarios; this fixes bug-3 too, see bug-1")
    team.repository.git("switch", "main")
    team.commit("Mend it on main as well", more="echo  right")
    team.repository.git("switch", "topic")

    ran = ci(team, ref="refs/pull/7/head")
    assert (ran.code, "proven bug-2" in ran.out, "missed bug-3" in ran.out) == (0, True, True), ran.out + ran.err
    found = pull_findings(head)
    assert [fix[:2] for fix in found.fixes] == [("bug-2", "proven"), ("bug-3", "missed")]
    assert [bug.public_id for bug in found.unguarded] == ["bug-16", "bug-10", "bug-11", "bug-12", "bug-13"]
    comment = comment_body("marker", gate_named(head))
    assert ("- proven `bug-2`" in comment, "[`bug-16`]" in comment, "bug-14" in comment) == (True, True, False)


def test_the_main_lines_records_come_with_its_results_and_a_pull_requests_wait(team):
    with_tests(team, REPORT)
    team.record("bug-2", tests=["test_ask"])
    team.commit("Guard a bug with a unit test")
    assert (ci(team).code, evidence("bug-2")) == (0, "passing")

    team.repository.git("switch", "--create", "topic")
    team.checkout.write("test.sh", REPORT.replace("test_ask", "test_other"))
    team.record("bug-2", tests=[])
    team.commit("Drop the guard")
    ran = ci(team, ref="refs/pull/7/head")
    assert (ran.code, "test_ask (bug-2): it has no result" in ran.out) == (1, True), ran.out

    team.repository.git("switch", "main")
    team.record("bug-2", tests=["test_ask"], status="open", severity="critical")
    team.commit("Reopen it")
    team.repository.git("tag", "v1.0")
    ran = ci(team, ref="refs/tags/v1.0")
    assert (ran.code, ran.out.splitlines()[-1]) == (1, "v1.0 cannot ship. 1 open critical bug.")


def test_a_failed_builds_answer_quotes_its_first_error(team):
    team.checkout.write("make.sh", "echo 'sim.c:3: error: no such type'; echo 'sim.c:9: warning: unused'; exit 1")
    team.commit("Break the build")
    assert "  variant default: sim.c:3: error: no such type" in ci(team).out.splitlines()
