"""No job is lost or done twice, whichever message goes missing."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.db.models import F

from scenarios.bugs.editing import create_bug, edit_bug
from scenarios.jobs.models import Job, Runner
from scenarios.runs.models.runs import Run
from tests.support.history import FAIL, LEAK, PASS
from tests.support.job_queue import PlayedRunner, play
from tests.support.releases import Commits, sha

pytestmark = pytest.mark.usefixtures("leak")


def let_time_pass(*, heard_from=()):
    """Move a minute on, in which only the runners that were `heard_from` have called."""
    minute = timedelta(minutes=1)
    Runner.objects.update(since=F("since") - minute)
    Runner.objects.exclude(name__in=heard_from).update(last_seen=F("last_seen") - minute)


@pytest.mark.parametrize(("last_line", "verdict"), [("job 1 started", "passed"), ("nothing", "failed")])
def test_the_server_judges_a_run_and_keeps_it_once_as_a_trial(start, runner, api, last_line, verdict):
    job = start(kind="run", bug="bug-7")
    assert runner.poll()["start"]["job"] == job
    assert runner.report(job, state="done", plays=[play(last_line)]).json() == {"taken": True}
    assert runner.report(job, state="done", plays=[play("again")]).json() == {"taken": False}
    run = Run.objects.get()
    assert (run.verdict, run.suite.is_trial) == (verdict, True)
    assert api.get(f"/api/v1/jobs/{job}").json()["runs"] == [run.pk]


def test_a_run_with_no_play_is_not_done(start, runner):
    job = start(kind="run", scenario="leak")
    runner.poll()
    assert runner.report(job, state="done").status_code == 400
    assert Job.objects.get().state == "building"


def test_a_report_that_is_sent_again_adds_nothing(start, runner):
    job = start(kind="run", scenario="leak")
    runner.poll()
    for _ in range(2):
        runner.report(job, number=1, log="cc sim.c\n")
    assert Job.objects.get().log == "cc sim.c\n"


def test_a_job_goes_to_one_runner_and_an_assignment_that_was_lost_is_given_again(start, runner):
    job = start(kind="run", scenario="leak")
    first = runner.poll()["start"]
    assert PlayedRunner("other").poll()["start"] is None
    runner.held.clear()
    assert runner.poll()["start"] == first
    assert (first["job"], first["attempt"]) == (job, 1)


def test_a_dead_runners_job_is_offered_again_once(start, runner, editor):
    job = start(kind="run", scenario="leak")
    runner.poll()
    second, third = PlayedRunner("second"), PlayedRunner("third")
    second.poll(), third.poll()
    let_time_pass(heard_from=["second", "third"])
    assert "The runner has stopped answering" in editor.get(f"/jobs/{job}/").text

    second.poll()
    assert second.poll()["stop"] == [] and second.held == {job: 2}
    # The first was only cut off. It is told to stop, and what it has to say no longer counts.
    assert runner.report(job, state="done", plays=[play()]).json() == {"taken": False}
    assert runner.poll()["stop"] == [job]

    let_time_pass(heard_from=["third"])
    assert third.poll()["start"] is None
    assert "is not offered again" in editor.get(f"/jobs/{job}/").text
    assert not Run.objects.exists()


def test_a_runner_that_is_started_again_gets_its_job_back_at_once(start, runner):
    job = start(kind="run", scenario="leak")
    runner.poll()
    again = PlayedRunner(instance="second")
    again.poll()
    assert again.held == {job: 2}


def test_an_outage_of_the_server_takes_no_job_from_a_live_runner(start, runner):
    job = start(kind="run", scenario="leak")
    runner.poll()
    other = PlayedRunner("other")
    other.poll()
    let_time_pass()
    assert other.poll()["start"] is None
    assert runner.poll()["stop"] == []
    assert runner.report(job, state="done", plays=[play()]).json() == {"taken": True}


def test_a_cancelled_job_is_stopped_and_keeps_no_result(start, runner, client_as):
    job = start(kind="run", scenario="leak")
    runner.poll()
    page = client_as("editor", "colleague").post(f"/jobs/{job}/cancel/", follow=True)
    assert "colleague cancelled it" in page.text
    assert runner.poll()["stop"] == [job]
    assert runner.report(job, state="done", plays=[play()]).json() == {"taken": False}


def test_a_poll_with_no_news_writes_nothing(runner, django_assert_max_num_queries):
    runner.poll()
    with django_assert_max_num_queries(3) as queries:
        runner.poll()
    assert all(query["sql"].startswith("SELECT") for query in queries)


@pytest.mark.parametrize(
    ("wish", "reason"),
    [
        ({"kind": "run", "scenario": "leak", "ref": "--upload-pack=x"}, "cannot name a branch"),
        ({"kind": "run", "scenario": "leak", "ref": "main; ls"}, "cannot name a branch"),
        ({"kind": "console", "program": "sh -c ls"}, "not a program's name"),
        ({"kind": "console", "scenario": "leak", "after_step": 3}, "there are 2 steps"),
        ({"kind": "run"}, "no scenario to run"),
        ({"kind": "prove", "scenario": "leak"}, "only a fixed bug"),
        ({"kind": "bisect", "bug": "bug-7"}, "name an earlier build"),
    ],
)
def test_a_wish_that_cannot_be_met_is_refused(api, wish, reason):
    assert reason in api.post("/api/v1/jobs", wish, "application/json").json()["detail"]
    assert not Job.objects.exists()


def test_the_buttons_are_for_editors_and_say_when_no_runner_is_online(editor, client_as, runner):
    for page in ("/scenarios/leak/", "/bugs/bug-7/"):
        assert not any(words in editor.get(page).text for words in ("Try it", "No runner", "On a real build"))
    assert "xceweb runner --server" in editor.get("/runners/").text
    runner.poll()
    assert 'value="console"' in editor.get("/scenarios/leak/").text
    assert "Try it" not in client_as("reader").get("/scenarios/leak/").text
    runner.poll(is_leaving=True)
    page = editor.get("/scenarios/leak/").text
    assert "No runner is online" in page and "Try it" not in page


def test_only_a_bug_with_a_guard_can_be_proven(editor, api, runner, actor):
    bug = create_bug(actor, title="Jobs hang", public_id="bug-8", status="fixed")
    runner.poll()

    def is_offered_and_answer():
        answer = api.post("/api/v1/jobs", {"kind": "prove", "bug": "bug-8"}, "application/json")
        return 'value="prove"' in editor.get(bug.get_absolute_url()).text, answer.status_code

    assert is_offered_and_answer() == (False, 400)
    edit_bug(bug, {"tests": ["test_hang"]}, actor)
    assert is_offered_and_answer() == (True, 201)


def test_a_scenario_that_expects_nothing_can_be_tried_but_not_run(editor, runner, stored):
    stored("slug: bare\nresources: []\n")
    runner.poll()
    pages = [editor.get(f"/scenarios/{slug}/").text for slug in ("bare", "leak")]
    assert [('value="console"' in page, 'value="run"' in page) for page in pages] == [(True, False), (True, True)]


def test_try_it_falls_back_on_the_last_build_of_main_that_failed(start, runner):
    commits = Commits()
    for name, printed in {"old": FAIL, "last": FAIL, "squashed": PASS}.items():
        commits.play(name, printed, document=replace(LEAK, slug="slots"))
    start(kind="console", bug="bug-7")
    assignment = runner.poll()["start"]
    assert (assignment["finds_fix"], assignment["before"], assignment["ref"]) == (True, sha("last"), "")
