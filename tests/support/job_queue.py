"""A runner's part of the conversation, played by the test, for tests of the queue and its pages."""

from django.test import Client

from scenarios.core.accounts import create_token, find_or_create_bot
from scenarios.readers.transcript import CLEAN_EXIT, Exchange, Transcript

BEFORE, AFTER = "a" * 40, "b" * 40
BUILDS = [
    {"name": "v1", "commit": BEFORE, "subject": "Bring the bug in"},
    {"name": "v2", "commit": AFTER, "subject": "Fix the bug"},
]
KINDS = ["run", "prove", "bisect", "console"]


def printed(command, *lines, **more):
    """A build's reply to a line."""
    return {"exchange": {"command": command, "lines": lines, "prompt": "(sim) "}, **more}


def play(last_line="job 1 started", scenario=0, commit=AFTER, is_before=False):
    """A play of the steps `submit 1` and `step`."""
    typed = (Exchange("submit 1", ("ok",), "(sim) "), Exchange("step", (last_line,), "(sim) "))
    transcript = Transcript(Exchange("", (), "(sim) "), typed, Exchange("", ()), CLEAN_EXIT)
    played = {"capture": transcript.text, "layout": transcript.layout, "rules": {}}
    return {"scenario": scenario, "provenance": {"commit": commit, "branch": "main"}, "is_before": is_before, **played}


class PlayedRunner:
    def __init__(self, name="box", instance="first"):
        token = create_token(find_or_create_bot("runner"), "tests")
        self.client = Client(headers={"Authorization": f"Bearer {token}"})
        self.name, self.instance, self.held, self.reports = name, instance, {}, 0

    def poll(self, **more):
        held = [{"job": job, "attempt": attempt} for job, attempt in self.held.items()]
        body = {"name": self.name, "instance": self.instance, "held": held, "wants": KINDS, **more}
        response = self.client.post("/api/v1/runners/poll", body, "application/json")
        assert response.status_code == 200, response.text
        orders = response.json()
        if orders["start"]:
            self.held[orders["start"]["job"]] = orders["start"]["attempt"]
        return orders

    def report(self, job, **news):
        self.reports += 1
        body = {"runner": self.name, "attempt": self.held[job], "number": self.reports, **news}
        return self.client.post(f"/api/v1/jobs/{job}/reports", body, "application/json")

    def open_console(self, builds=BUILDS):
        """Take the next job, and open it. Returns its number."""
        job = self.poll()["start"]["job"]
        replies = [printed("", "Welcome")] * len(builds)
        assert self.report(job, builds=builds, state="open", replies=replies, rules={}).json() == {"taken": True}
        return job

    def answer(self, job, line, *replies):
        assert self.report(job, line=line, replies=replies).json() == {"taken": True}
