"""What we know of Gitea, what is linked to it, and which issues are still to be opened. The token is never stored."""

from datetime import timedelta

from django.db import models
from django.utils import timezone


class Tracker(models.Model):
    """The one row that says how the sync stands."""

    url = models.TextField(blank=True)
    repository_id = models.BigIntegerField(null=True)
    repository_name = models.TextField(blank=True)
    # Set while the configured name leads to another repository than the one that was linked.
    replaced = models.BooleanField(default=False)

    accepted_at = models.DateTimeField(null=True)
    accepted_by = models.TextField(blank=True)
    # Set from a Pause until the dry run is accepted again.
    is_paused = models.BooleanField(default=False)
    reopens_regressed = models.BooleanField(default=False)

    cursor = models.DateTimeField(null=True)
    comment_cursor = models.DateTimeField(null=True)
    read_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(default=timezone.now)
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    holder = models.CharField(max_length=32, blank=True)
    held_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_tracker")]

    @property
    def is_unattended(self) -> bool:
        """Whether no pass was ever started, or one is long overdue and nobody is running it."""
        last = max(self.due_at, self.held_until or self.due_at)
        return self._state.adding or last < timezone.now() - timedelta(minutes=1)

    @classmethod
    def current(cls) -> "Tracker":
        """The row, or what it would start as: reading never writes."""
        return cls.objects.first() or cls(pk=1)

    @classmethod
    def change(cls, **fields: object) -> None:
        if not cls.objects.update(**fields):
            cls.objects.update_or_create(pk=1, defaults=fields)


class Issue(models.Model):
    """An issue as last read. Every issue of the repository has a row, so that a lower count tells a deletion."""

    class State(models.TextChoices):
        UNREAD = "unread", "not read yet"
        OPEN = "open", "open"
        CLOSED = "closed", "closed"
        DELETED = "deleted", "deleted"
        MISSING = "missing", "not found"
        PULL_REQUEST = "pull-request", "pull request"

    LIVE = (State.OPEN, State.CLOSED)
    PROBLEMS = {
        "deleted": "was deleted in Gitea",
        "missing": "is not in the repository",
        "pull-request": "is a pull request, not an issue",
    }

    number = models.PositiveIntegerField(primary_key=True)
    title = models.TextField(blank=True)
    state = models.CharField(max_length=16, choices=State, default=State.UNREAD)
    labels = models.JSONField(default=list)
    # [Gitea's id, login] of each.
    assignees = models.JSONField(default=list)
    # The key of the bug that its marker names.
    opened_from = models.TextField(blank=True)
    # To be read by itself in the next pass.
    cued = models.BooleanField(default=False)

    class Meta:
        indexes = [models.Index(fields=["number"], condition=models.Q(cued=True), name="cued_issues")]

    @property
    def is_live(self) -> bool:
        return self.state in self.LIVE

    @property
    def assignee_logins(self) -> list[str]:
        return [login for _, login in self.assignees]

    @property
    def problem(self) -> str:
        return f"#{self.number} {self.PROBLEMS[self.state]}" if self.state in self.PROBLEMS else ""


class IssueLink(models.Model):
    bug = models.OneToOneField("Bug", models.CASCADE, related_name="issue_link")
    issue = models.ForeignKey(Issue, models.PROTECT, related_name="bug_links")
    # Any other bug that names the issue only refers to it.
    drives = models.BooleanField(default=False)
    # The last status that both sides agreed on; empty until they have.
    base = models.TextField(blank=True)
    # It stands in for the base if the bug changes before the issue could be read.
    status_when_linked = models.TextField(blank=True, default="")
    sent_labels = models.JSONField(default=list)
    sent_verdict = models.TextField(blank=True)
    # Noted before a close or reopen is sent, so that after a crash the issue's timeline tells if it arrived.
    pushing = models.TextField(blank=True)
    state_changes = models.PositiveIntegerField(default=0)
    # Set when the labels of the closed issue have come to stand for another status.
    relabelled = models.BooleanField(default=False)
    # Each side's assignees when they were last compared. None for an issue that nobody has looked at for them.
    seen_assignee = models.TextField(blank=True)
    seen_assignees = models.JSONField(null=True, default=list)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issue"], condition=models.Q(drives=True), name="one_bug_drives_an_issue")
        ]

    @property
    def is_synced(self) -> bool:
        return self.drives and self.issue.is_live


class ScenarioIssue(models.Model):
    scenario = models.ForeignKey("Scenario", models.CASCADE, related_name="issue_links")
    issue = models.ForeignKey(Issue, models.PROTECT, related_name="scenario_links")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scenario", "issue"], name="one_link_a_scenario_issue")]


class IssueRequest(models.Model):
    """A new issue that someone asked for, until it is opened."""

    bug = models.OneToOneField("Bug", models.CASCADE, primary_key=True, related_name="issue_request")
    title = models.TextField()
    requested_by = models.TextField()
    # The bug's status and the newest issue when it was sent, by which it is recognised if Gitea's answer is lost.
    sent_status = models.TextField(blank=True)
    sent_after = models.PositiveIntegerField(null=True)
