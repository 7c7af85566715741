"""One suite, one report: what `run --server` sends, and what it does when that goes wrong."""

import json
from types import SimpleNamespace

import httpx
import pytest

from scenarios.client import server
from scenarios.management.plain import keeping
from scenarios.runs.models.history import Commit
from scenarios.runs.models.runs import Run, Suite
from tests.support.git import Repository

RIGHT = {"run": "count", "expect": "count=1"}
WRONG = {"run": "count", "expect": "count=7"}
SERVER = ("--server", "http://testserver")


@pytest.fixture
def repository(checkout):
    for slug in "abc":
        checkout.scenario(slug, RIGHT)
    repository = Repository.create(checkout.folder)
    repository.commit()
    return repository


@pytest.fixture
def proxy(api, monkeypatch):
    """Stands between `run` and the real API. Its `faults` answer first, and it refuses a body over its `limit`."""
    state = SimpleNamespace(faults=[], limit=10**9, posted=[], pauses=[])

    def relay(transport, request):
        if state.faults:
            return state.faults.pop(0)
        if len(request.content) > state.limit:
            return httpx.Response(413)
        if request.method == "POST":
            state.posted.append(json.loads(request.content))
        answer = api.generic(request.method, request.url.raw_path.decode(), request.content, "application/json")
        return httpx.Response(answer.status_code, content=answer.content)

    monkeypatch.setenv("XCEWEB_TOKEN", "any")
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", relay)
    monkeypatch.setattr(server, "time", SimpleNamespace(sleep=state.pauses.append))
    return state


def test_a_suite_goes_in_one_request_and_its_ancestors_only_once(checkout, repository, proxy):
    first, second = repository.git("rev-parse", "HEAD"), repository.commit("Second")
    assert checkout.run(*SERVER).code == 0
    third = repository.commit("Third")
    checkout.run(*SERVER)
    checkout.run(*SERVER)
    assert [list(body["commits"]) for body in proxy.posted] == [[second, first], [third], []]
    assert Run.objects.count() == 6
    assert list(Suite.objects.values_list("branch", "scenarios")) == [("main", ["a", "b", "c"])] * 2


def test_shards_join_in_one_suite_even_an_empty_one(checkout, repository, proxy):
    ran = [list(checkout.results(*SERVER, "--shard", f"{shard}/4")) for shard in (3, 1, 4, 2)]
    assert ran == [["c"], ["a"], [], ["b"]]
    suite = Suite.objects.get()
    assert (suite.scenarios, suite.runs.count(), suite.shards.count()) == (["a", "b", "c"], 3, 4)


def test_what_is_too_large_for_a_proxy_goes_in_parts(checkout, repository, proxy):
    for number in range(7):
        repository.commit(f"{number} " + "long " * 30)
    proxy.limit = 780
    assert "not kept" not in checkout.run(*SERVER).err
    assert (Run.objects.count(), Commit.objects.exclude(parents=None).count()) == (3, 8)
    assert [bool(body["roster"]) for body in proxy.posted][-2:] == [False, True]


def test_one_run_that_is_refused_does_not_stop_the_others(checkout, repository, proxy):
    checkout.scenario("b", *["count"] * 200)
    proxy.limit = 2000
    ran = checkout.run(*SERVER)
    assert (ran.code, "1 run was not kept" in ran.err) == (2, True)
    assert sorted(Run.objects.values_list("scenario__slug", flat=True)) == ["a", "c"]


def test_a_large_suite_is_sent_ahead_and_complete_only_at_its_end(checkout, repository, proxy, monkeypatch):
    monkeypatch.setattr(keeping, "_MOST_WAITING_BYTES", 1)
    assert all(each["url"] for each in checkout.results(*SERVER).values())
    assert [(len(body["runs"]), bool(body["roster"])) for body in proxy.posted] == [(1, False)] * 3 + [(0, True)]


def test_a_busy_server_is_given_the_time_that_it_asks_for_within_bounds(checkout, repository, proxy, monkeypatch):
    monkeypatch.setenv("XCEWEB_RETRY_SECONDS", "60")
    proxy.faults = [httpx.Response(502), httpx.Response(502), httpx.Response(503, headers={"Retry-After": "20"})]
    assert "not kept" not in checkout.run(*SERVER).err
    assert proxy.pauses[0] < proxy.pauses[1] < proxy.pauses[2] == 20

    proxy.faults = [httpx.Response(503, headers={"Retry-After": "3600"})]
    ran = checkout.run(*SERVER)
    assert (ran.code, "3 passed" in ran.out, "3 runs were not kept" in ran.err) == (2, True, True)
    assert len(proxy.pauses) == 3


def test_of_many_runs_only_the_failures_addresses_are_printed(checkout, repository, proxy):
    for number in range(8):
        checkout.scenario(f"more-{number}", RIGHT)
    checkout.scenario("b", WRONG)
    ran = checkout.run(*SERVER)
    failure = Run.objects.get(verdict="failed")
    review, build = [line for line in ran.out.splitlines() if "http" in line]
    assert review.endswith(failure.get_absolute_url())
    assert build.endswith(failure.build.get_absolute_url())
    assert (failure.suite.is_trial, "changed tracked files" in ran.err) == (True, True)


def test_a_checkout_that_git_cannot_read_is_not_passed_over_in_silence(checkout, repository, proxy):
    checkout.write(".git/HEAD", "damaged")
    for flags in ([], ["--build", "b1"]):
        assert "so its results are a trial:\nfatal: not a git repository" in checkout.run(*SERVER, *flags).err


@pytest.mark.parametrize("flags", ["--shard 0/2", "--shard 3/2", "--shard 2", "--pr seven", "--commit nowhere"])
def test_a_wrong_flag_runs_nothing(checkout, repository, flags):
    ran = checkout.run("--store", *flags.split())
    assert (ran.code, ran.out) == (2, "")


class TestTheApi:
    COMMIT, PARENT = "c" * 40, "b" * 40

    def post(self, api, query, count=1):
        outputs = [["", 0, "(sim) "], ["count", 1, "(sim) "], ["", 0, ""]]
        body = {
            "scenario": "slug: one\nsteps: [{run: count, expect: count=1}]",
            "capture": f"(sim) count\ncount={count}\n(sim) \n",
            "layout": {"outputs": outputs, "quit": True, "ending": ["exited", "0"]},
        }
        return api.post(f"/api/v1/runs?{query}", body, content_type="application/json")

    def test_a_run_tells_where_it_came_from(self, api):
        run = self.post(api, f"commit={self.COMMIT}&parent={self.PARENT}&branch=fix&pr=7&base=main&variant=asan").json()
        told = [run[key] for key in ("build", "commit", "branch", "pr", "variant", "flaky", "withdrawn")]
        assert told == ["ccccccc", self.COMMIT, "fix", 7, "asan", False, False]
        assert Commit.objects.get(sha=self.COMMIT).parents == self.PARENT

    def test_withdrawing_one_of_two_verdicts_ends_the_flakiness(self, api):
        passing = self.post(api, f"commit={self.COMMIT}&branch=main&pr=").json()
        failing = self.post(api, "commit=ccccccc&branch=main", count=2).json()
        assert failing["flaky"]
        address = f"/api/v1/runs/{failing['id']}/withdrawal"
        assert api.post(address, {"reason": " "}, "application/json").status_code == 400
        assert api.post(address, {"reason": "A full disk"}, "application/json").json()["withdrawn"]
        assert not api.get(f"/api/v1/runs/{passing['id']}").json()["flaky"]

    def test_a_gap_before_a_commit_is_said_and_its_parent_closes_it(self, api):
        self.post(api, f"commit={self.PARENT}&branch=main")
        query = f"commit={self.COMMIT}&branch=main"
        assert "is unknown" in " ".join(self.post(api, query).json()["notes"])
        assert "is unknown" not in " ".join(self.post(api, f"{query}&parent={self.PARENT}").json()["notes"])

    @pytest.mark.parametrize("query", ["commit=main", "build=b&pr=0", "build=b&pr=x", f"build=b&parent={PARENT}"])
    def test_a_wrong_parameter_keeps_nothing(self, api, query):
        assert self.post(api, query).status_code == 400
        assert not Run.objects.exists()


def test_a_run_that_passed_when_it_was_retried_is_flaky_on_the_server(checkout, repository, proxy, tmp_path):
    mark = tmp_path / "played"
    checkout.configure(exec=["sh", "-c", f"test -e {mark} && echo again; touch {mark}"], kind="command")
    once = checkout.scenario("once", {"run": "go", "expect": "again"})
    repository.commit()
    assert checkout.run(once, *SERVER).code == 1
    assert (Run.objects.get().verdict, Run.objects.get().flaky) == ("failed", True)
