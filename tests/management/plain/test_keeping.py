"""Runs that are kept: in this machine's database, on a real server, and through the API."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from scenarios.bugs.models import Bug
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.models.runs import Run
from tests.support.programs import repl, signers
from tests.support.site import free_port

RIGHT = {"run": "count", "expect": "count=1"}
READS = {"run": "cat in/events", "expect": "submit 1"}
SIGNATURE = "failed assertion (slots >= 0) in check_slots"


@pytest.mark.django_db
class TestStore:
    def test_nothing_is_kept_unless_it_is_asked_for(self, checkout):
        checkout.scenario("one", RIGHT)
        assert checkout.run("--build", "b1").code == 0
        assert not Scenario.objects.exists()

    def test_a_kept_run_brings_its_scenario_and_files_so_that_its_slug_runs_too(self, checkout):
        events = checkout.write("scenarios/in/events", "submit 1")
        checkout.scenario("one", READS, files=["in/events"])
        kept = checkout.results("--store", "--build", "b1")["one"]
        assert kept["url"].endswith(Run.objects.get().get_absolute_url())
        events.unlink()
        assert checkout.run("one", "--build", "b2").code == 0
        assert sorted(Run.objects.values_list("build__name", "verdict")) == [("b1", "passed"), ("b2", "passed")]

    def test_an_unknown_slug_exits_2(self, checkout):
        ran = checkout.run("nobody", "--build", "b1")
        assert ran.code == 2
        assert "nobody" in ran.err

    def test_the_build_is_named_after_the_checkouts_tag(self, checkout):
        checkout.scenario("one", RIGHT)
        git = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org"]
        for words in (["init", "-q"], ["commit", "-qm", "First", "--allow-empty"], ["tag", "v2.1"]):
            subprocess.run([*git, *words], check=True)
        assert checkout.run("--store").code == 0
        assert Run.objects.get().build.name == "v2.1"

    def test_a_bug_that_is_not_here_yet_comes_from_its_record(self, checkout):
        checkout.configure(bugs="bugs")
        checkout.write("bugs/bug-7.md", "---\nid: bug-7\ntitle: Slots leak\nstatus: open\n---\n\nThey do.\n")
        checkout.scenario("one", RIGHT, bugs=["bug-7"])
        assert checkout.run("--store", "--build", "b1").code == 0
        assert Bug.objects.get().title == "Slots leak"

    def test_a_signature_names_its_bug_the_first_time_and_once_its_file_is_out_of_the_run(self, checkout):
        path = checkout.scenario("a", {"run": "assert", "expect": ""}, bugs=["bug-1"])
        checkout.scenario("z", "count", bugs=["bug-2"], crashes=[SIGNATURE])
        blamed = {"bug-1": "not verified", "bug-2": "failed"}
        assert checkout.results("--store", "--build", "b1")["a"]["bugs"] == blamed
        assert checkout.results(path, "--store", "--build", "b2")["a"]["bugs"] == blamed

    def test_an_updated_scenario_is_kept_as_it_now_is(self, checkout):
        checkout.scenario("one", {"run": "count", "expect": "count=7"})
        assert checkout.run("--update", "--store", "--build", "b1").code == 0
        assert Run.objects.get().verdict == "passed"

    def test_an_archived_scenario_is_named_and_does_not_stop_the_others(self, checkout):
        checkout.scenario("a", RIGHT)
        checkout.run("--store", "--build", "b1")
        Scenario.objects.update(archived=True)
        checkout.scenario("b", RIGHT)
        ran = checkout.run("--store", "--build", "b2")
        assert "a is archived" in ran.err
        assert Run.objects.filter(build__name="b2", scenario__slug="b").exists()


@pytest.mark.parametrize(
    ("token", "url", "said"),
    [
        ("", "http://127.0.0.1:{port}", "XCEWEB_TOKEN"),
        ("t", "127.0.0.1:{port}", "no server's address"),
        ("t", "http://127.0.0.1:port", "no server's address"),
    ],
)
def test_a_server_needs_an_address_and_a_token(checkout, monkeypatch, token, url, said):
    monkeypatch.setenv("XCEWEB_TOKEN", token)
    checkout.scenario("one", RIGHT)
    ran = checkout.run("--server", url.format(port=free_port()), "--build", "b1")
    assert (ran.code, ran.out) == (2, "")
    assert said in ran.err


def test_runs_are_sent_to_a_real_server_which_starts_nothing(checkout, site, monkeypatch):
    site.install(empty=True)
    token = site.account()
    url = site.serve()
    monkeypatch.setenv("XCEWEB_TOKEN", token)
    signed = checkout.folder / "signed"
    checkout.write("scenarios/in/events", "submit 1")
    checkout.scenario("one", f"sign {signed}", READS, files=["in/events"])
    checkout.scenario("two", "assert")
    site.env["XCEWEB_TOKEN"] = token

    def addresses(*arguments):
        return {slug: each["url"] for slug, each in checkout.results("--server", url, *arguments).items()}

    def send_from_another_process(_):
        return site.run("run", checkout.folder / "scenarios", "--exec", repl(), "--server", url, "--build", "b1")

    # Two at once, and then once more, make one run of each scenario.
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(send_from_another_process, range(2)))
    assert [(ran.returncode, ran.stderr) for ran in both] == [(1, ""), (1, "")]
    sent = addresses("--build", "b1")
    assert all(sent["one"] in ran.stdout and sent["two"] in ran.stdout for ran in both)
    number = sent["two"].rstrip("/").rpartition("/")[2]
    stored = httpx.get(f"{url}/api/v1/runs/{number}", headers={"Authorization": f"Bearer {token}"}, trust_env=False)
    assert stored.json()["crash"]["signature"] == SIGNATURE

    # A slug is fetched with its files.
    fetched = checkout.results("one", "--server", url, "--build", "b2")["one"]
    assert (fetched["verdict"], fetched["file"]) == ("passed", None)
    assert len(signers(signed)) == 4, "the program ran once for each call, and never on the server"

    monkeypatch.setenv("XCEWEB_TOKEN", "wrong")
    ran = checkout.run("--server", url, "--build", "b3")
    assert ran.code == 2
    assert "2 runs were not kept" in ran.err
    assert "does not accept the token" in ran.err

    site.kill(site.server)
    ran = checkout.run("scenarios/one.yaml", "--server", url, "--build", "b3")
    assert (ran.code, ran.out.split()[:2]) == (2, ["passed", "one"])
    assert "1 run was not kept" in ran.err
    assert checkout.run("one", "--server", url, "--build", "b3").code == 2


LAYOUT = {"outputs": [["", 0, "(sim) "], ["count", 1, "(sim) "], ["", 0, ""]], "quit": True, "ending": ["exited", "0"]}
BODY = {
    "scenario": "slug: one\nsteps: [{run: count, expect: count=1}]",
    "capture": "(sim) count\ncount=1\n(sim) \n",
    "layout": LAYOUT,
}


def post(api, **changes):
    return api.post("/api/v1/runs?build=b1", BODY | changes, content_type="application/json")


def test_the_api_judges_a_transcript_itself_and_starts_no_process(api, monkeypatch):
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *_, **__: pytest.fail("a process was started"))
    answers = [post(api), post(api), post(api, capture="(sim) count\ncount=2\n(sim) \n")]
    seen = [(answer.status_code, answer.json()["verdict"]) for answer in answers]
    assert seen == [(201, "passed"), (200, "passed"), (201, "failed")]


def test_characters_that_no_database_holds_are_judged_like_any_wrong_ones(api):
    assert post(api, capture="(sim) count\ncount=\0\ud800\n(sim) \n").json()["verdict"] == "failed"


def test_a_transcript_of_other_commands_does_not_pass(api):
    assert post(api, scenario="slug: one\nsteps: [{run: total, expect: count=1}]").json()["verdict"] != "passed"


@pytest.mark.parametrize(
    "changes",
    [
        {"scenario": "steps: ["},
        {"files": {"events": "x"}},
        {"capture": "something else\n"},
        {"layout": {}},
        {"layout": LAYOUT | {"outputs": []}},
        {"layout": LAYOUT | {"outputs": [["", -1, ""]]}},
        {"layout": LAYOUT | {"ending": ["vanished", ""]}},
        {"rules": {"masks": ["("]}},
        {"rules": {"prompt": 7}},
    ],
    ids=ascii,
)
def test_a_bad_body_is_refused_and_nothing_is_kept(api, changes):
    assert post(api, **changes).status_code in (400, 422)
    assert not Run.objects.exists()
    assert not Scenario.objects.exists()
