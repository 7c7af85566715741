from scenarios.client.jobs import JobKind
from scenarios.jobs.console import type_lines
from scenarios.jobs.starting import JobRequest, get_job, start_job
from tests.support.job_queue import BUILDS, PlayedRunner, printed
from tests.support.writes import ACTOR, Write, recipe


def console():
    """The number of the admin's open console, in which one line has been answered."""
    start_job(JobRequest(JobKind.CONSOLE), ACTOR)
    runner = PlayedRunner()
    job = runner.open_console(BUILDS[1:])
    type_lines(get_job(job), "step", ACTOR)
    runner.answer(job, 1, printed("step", "time 1"))
    return job


@recipe("job-new")
def start():
    return Write("/jobs/new/", {"kind": "console", "scenario": "sample"})


@recipe("job-cancel")
def cancel():
    return Write(f"/jobs/{console()}/cancel/")


@recipe("console-type")
def type_a_line():
    return Write(f"/jobs/{console()}/type/", {"line": "step"})


@recipe("console-end")
def end():
    return Write(f"/jobs/{console()}/end/")


@recipe("console-again")
def again():
    return Write(f"/jobs/{console()}/again/")


@recipe("console-save")
def save():
    return Write(f"/jobs/{console()}/save/", {"title": "Time passes", "keep": "1"})


@recipe("POST /api/v1/jobs")
def start_by_api():
    return Write("/api/v1/jobs", {"kind": "console", "scenario": "sample"})


@recipe("POST /api/v1/jobs/{number}/cancel")
def cancel_by_api():
    return Write(f"/api/v1/jobs/{console()}/cancel")


@recipe("POST /api/v1/jobs/{number}/lines")
def type_by_api():
    return Write(f"/api/v1/jobs/{console()}/lines", {"text": "step"})


@recipe("POST /api/v1/jobs/{number}/end")
def end_by_api():
    return Write(f"/api/v1/jobs/{console()}/end")


@recipe("POST /api/v1/jobs/{number}/again")
def again_by_api():
    return Write(f"/api/v1/jobs/{console()}/again")


@recipe("POST /api/v1/jobs/{number}/scenario")
def save_by_api():
    return Write(f"/api/v1/jobs/{console()}/scenario", {"title": "Time passes"})


@recipe("POST /api/v1/runners/poll")
def poll():
    return Write("/api/v1/runners/poll", {"name": "box", "instance": "first"})


@recipe("POST /api/v1/jobs/{number}/reports")
def report():
    job = get_job(console())
    job.runner.account = "admin"
    job.runner.save()
    return Write(f"/api/v1/jobs/{job.pk}/reports", {"runner": "box", "attempt": 1, "number": 9, "log": "cc sim.c\n"})
