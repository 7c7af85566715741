"""Run, Prove and Find the commit on the example project, with a real runner and a remote."""

import pytest

from scenarios.example import write_example
from tests.support.git import Repository
from tests.support.runners import Farm, needs_bubblewrap
from tests.support.site import Site

pytestmark = [pytest.mark.slow, needs_bubblewrap]
# The unit tests leave a mark in the clone, unless they are kept from it.
PROJECT = """
make = "make"
exec = "./sim"
scenarios = "scenarios"

[tests]
command = "touch {clone}/tests-were-here; make test"
results = "results.xml"
files = ["tests.c"]
"""


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    write_example(folder / "remote")
    remote = Repository(folder / "remote")
    remote.git("clone", remote.path, folder / "clone")
    (folder / "clone/xceweb.toml").write_text(PROJECT.format(clone=folder / "clone"))
    with Site(folder / "site") as site:
        farm = Farm(site, folder / "clone")
        farm.remote = remote
        site.ok("import_bugs", farm.clone / "bugs")
        farm.put_scenario("leak-on-kill", (farm.clone / "scenarios/leak-on-kill.yaml").read_text())
        farm.start_runner()
        yield farm


def verdicts(farm, job):
    assert job["state"] == "done", job
    return [farm.api.get(f"/runs/{run}").json()["verdict"] for run in job["runs"]]


def test_a_bugs_scenario_fails_on_the_leak_and_passes_on_main_whose_build_is_kept(farm):
    assert verdicts(farm, farm.do(kind="run", bug="example-2", ref="leak")) == ["failed"]
    assert verdicts(farm, farm.do(kind="run", bug="example-2")) == ["passed"]
    again = farm.do(kind="run", scenario="leak-on-kill", ref="v0.4")
    assert verdicts(farm, again) == ["passed"]
    assert "sim.c" not in again["log"]


def test_a_branch_that_does_not_build_shows_the_log_and_a_fork_is_refused(farm):
    farm.remote.git("checkout", "-b", "broken")
    (farm.remote.path / "sim.c").write_text("#error <b>unfinished</b>\n")
    farm.remote.git("update-ref", "refs/pull/5/head", farm.remote.commit())
    job = farm.do(kind="run", bug="example-2", ref="#5")
    assert (job["state"], job["runs"]) == ("failed", [])
    assert "does not build (exit 2)" in job["note"]
    assert "#error &lt;b&gt;unfinished" in farm.api.get(job["url"]).text

    farm.remote.git("checkout", "main")
    farm.remote.git("branch", "-D", "broken")
    assert "on no branch or tag" in farm.do(kind="run", bug="example-2", ref="#5")["note"]


def test_find_the_commit(farm):
    job = farm.do(kind="bisect", bug="example-2", before="v0.3", ref="leak")
    assert "Free a job's slots where it finishes" in job["note"]
    assert farm.remote.git("rev-parse", "--short=7", "leak~2") in farm.api.get(f"{farm.url}/bugs/example-2/").text


@pytest.mark.parametrize("bug", ["example-2", "example-1"], ids=["by a scenario", "by a unit test"])
def test_prove(farm, bug):
    job = farm.do(kind="prove", bug=bug)
    assert job["verdict"] == "proven", job
    assert bug in [proof["bug"] for proof in farm.api.get("/proofs").json()["items"]]
    assert not (farm.clone / "tests-were-here").exists()


def test_try_it_on_a_fixed_bug_opens_the_fix_and_its_parent(farm):
    console = farm.console(bug="example-2", after_step=4)
    expected = [farm.remote.git("rev-parse", tag) for tag in ("leak", "v0.4")]
    assert [build["commit"] for build in farm.job(console)["builds"]] == expected
    before, after = (reply["exchange"]["lines"] for reply in farm.type(console, "info worker n1"))
    assert "  resource slots: value=4.00 used=2.00" in before
    assert "  resource slots: value=4.00 used=0.00" in after
