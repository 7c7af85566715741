"""What the server keeps and shows of a console's line before and after it turns out to be a password."""

import pytest

from scenarios.jobs.models import ConsoleLine, Job
from scenarios.library.models.scenarios import Scenario
from scenarios.library.stored_steps import load_steps
from tests.support.job_queue import printed

STAND_IN = "{secret.SCENARIO_PASSWORD}"


@pytest.fixture
def job(leak, start, runner, editor):
    """A console into which a login and its password have been typed ahead."""
    start(kind="console", bug="bug-7")
    number = runner.open_console()
    editor.post(f"/jobs/{number}/type/", {"line": "login\nhunter2"})
    return number


def ask_for_it(runner, job):
    runner.answer(job, 1, *[printed("login", password_prompt="Password: ")] * 2)


def test_a_line_that_waits_is_readable_only_to_its_runner_and_its_typist(job, runner, editor, api):
    assert [line["typed"]["run"] for line in runner.poll()["lines"]] == ["login", "hunter2"]
    assert "hunter2" not in str(list(ConsoleLine.objects.values()))
    assert "hunter2" not in api.get(f"/api/v1/jobs/{job}/lines").text
    Job.objects.update(owner="another")
    page = editor.get(f"/jobs/{job}/").text
    assert (page.count("waiting for the answer"), "hunter2" in page) == (2, False)


def test_at_a_password_prompt_not_even_the_typist_sees_it(job, runner, editor):
    ask_for_it(runner, job)
    page = editor.get(f"/jobs/{job}/").text
    assert ('type="password"' in page, ">Password: </label>" in page, "hunter2" in page) == (True, True, False)


def test_a_variable_is_kept_and_saved_in_its_place_and_a_new_start_stops_there(job, runner, api):
    ask_for_it(runner, job)
    runner.answer(job, 2, *[printed(STAND_IN, "welcome", stand_in=STAND_IN)] * 2)
    assert [line["text"] for line in api.get(f"/api/v1/jobs/{job}/lines").json()] == [None, "login", STAND_IN]

    api.post(f"/api/v1/jobs/{job}/scenario", {"slug": "login"}, "application/json")
    steps = load_steps(Scenario.objects.get(slug="login").current_version())
    assert [(step.run, step.prompt) for step in steps] == [("login", "Password: "), (STAND_IN, "")]

    again = api.post(f"/api/v1/jobs/{job}/again").json()["id"]
    assert [line.step.run for line in ConsoleLine.objects.filter(job=again, number__gt=0)] == ["login"]


def test_a_line_that_is_never_answered_goes_when_the_console_ends(job, runner, api):
    ask_for_it(runner, job)
    api.post(f"/api/v1/jobs/{job}/cancel")
    assert sorted(ConsoleLine.objects.values_list("number", flat=True)) == [0, 1]


def test_a_runner_with_another_secret_key_ends_the_console_and_says_what_to_do(job, runner, settings):
    settings.SECRET_KEY = "another"
    assert runner.poll()["lines"] == []
    assert "start the runner with --server" in Job.objects.get(state="failed").note
