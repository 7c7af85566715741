"""Runners, the jobs that people ask of them, and the lines of a console."""

from datetime import timedelta
from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from scenarios.bugs.models import Bug
from scenarios.client.jobs import ACTIVE_STATES, STEPS, JobBuild, JobKind, JobState
from scenarios.cluster import Step
from scenarios.jobs.sealing import unsealed
from scenarios.readers.rules import Rules
from scenarios.runner.replies import LineReply

# A runner that has not been heard from for this long is taken for dead.
LEASE = timedelta(seconds=20)
_TITLES = {
    JobKind.RUN: "Run",
    JobKind.PROVE: "Prove",
    JobKind.BISECT: "Find the commit",
    JobKind.CONSOLE: "Console",
}


class Runner(models.Model):
    """A machine that takes jobs.

    `instance` is its present process's, and blank once it has left. It has been in touch ever `since`.
    """

    account = models.CharField(max_length=150)
    name = models.CharField(max_length=200)
    instance = models.CharField(max_length=200, blank=True)
    slots = models.PositiveIntegerField(default=1)
    is_sandboxed = models.BooleanField(default=True)
    variants = models.JSONField(default=list)
    programs = models.JSONField(default=list)
    since = models.DateTimeField(default=timezone.now)
    last_seen = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_runner_a_name", fields=["account", "name"])]

    @property
    def is_online(self) -> bool:
        return bool(self.instance) and timezone.now() - self.last_seen < LEASE


class Job(models.Model):
    """Something to do with a real build of `ref`, and of `before` if there are two.

    `scenarios` are pairs of a slug and a version's number. `reports` counts those of the present `attempt`. `note` says
    what is being done, or how the job ended. `revision` goes up with every change that a page would show.
    """

    kind = models.CharField(max_length=10, choices=[(kind.value, title) for kind, title in _TITLES.items()])
    owner = models.CharField(max_length=150)
    bug = models.ForeignKey(Bug, models.SET_NULL, null=True, related_name="jobs")
    scenarios = models.JSONField(default=list)
    ref = models.CharField(max_length=200, blank=True)
    before = models.CharField(max_length=200, blank=True)
    variant = models.CharField(max_length=200, blank=True)
    program = models.CharField(max_length=60, blank=True)
    finds_fix = models.BooleanField(default=False)
    # The console whose lines became this run's scenario.
    console = models.ForeignKey("self", models.SET_NULL, null=True, related_name="saved")

    state = models.CharField(max_length=10, default=JobState.WAITING.value, db_index=True)
    runner = models.ForeignKey(Runner, models.SET_NULL, null=True, related_name="jobs")
    attempt = models.PositiveIntegerField(default=0)
    reports = models.PositiveIntegerField(default=0)
    revision = models.PositiveIntegerField(default=0)
    note = models.TextField(blank=True)
    log = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)
    ended = models.DateTimeField(null=True)

    # What the runner found: the commits, the project's rules and programs, the runs that were kept, a proof's word.
    commits = models.JSONField(default=list)
    project_rules = models.JSONField(default=dict)
    programs = models.JSONField(default=list)
    run_ids = models.JSONField(default=list)
    verdict = models.CharField(max_length=10, blank=True)

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE_STATES

    @property
    def is_console(self) -> bool:
        return self.kind == JobKind.CONSOLE

    @property
    def has_lost_its_runner(self) -> bool:
        return self.is_active and self.state != JobState.WAITING and not (self.runner and self.runner.is_online)

    @property
    def builds(self) -> list[JobBuild]:
        """Return its builds, the earlier one first."""
        return [JobBuild(**each) for each in self.commits]

    @cached_property
    def rules(self) -> Rules:
        return Rules.from_json(self.project_rules)

    @property
    def prompt(self) -> str:
        """Return what a console shows before a line that names no program."""
        return f"{self.program}>" if self.program else self.rules.prompt

    @property
    def slugs(self) -> list[str]:
        return [slug for slug, _ in self.scenarios]


class ConsoleLine(models.Model):
    """One line that was typed into a console, with its answer.

    Line 0 stands for the start. A later one with nothing `typed` asks the programs to end. What was typed is
    sealed until the answer comes, which tells whether it was a password.
    """

    job = models.ForeignKey(Job, models.CASCADE, related_name="lines", db_index=False)
    number = models.PositiveIntegerField()
    typed = models.JSONField(null=True)
    answer = models.JSONField(null=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_line_a_number", fields=["job", "number"])]

    @cached_property
    def step(self) -> Step | None:
        return None if self.typed is None else STEPS.validate_python(unsealed(self.typed))

    @property
    def password_prompt(self) -> str:
        """Return the prompt at which a build asked for a password after this line, or ""."""
        return next((reply.password_prompt for reply in self.replies if reply.password_prompt), "")

    @property
    def prompt(self) -> str:
        return f"{self.step.program}>" if self.step and self.step.program else self.job.prompt

    @cached_property
    def replies(self) -> list[LineReply]:
        """Return a reply for each build, or none while the line waits."""
        return [LineReply.model_validate(each) for each in self.answer or ()]
