"""Who watches which bug, and what each person has been told."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from scenarios.bugs.models import Bug, BugEvent


class Watch(models.Model):
    """Someone's watch on a bug.

    A row outlasts Unwatch, so that a later sign-off or assignment does not start it again.
    """

    class Cause(models.TextChoices):
        CHOSEN = "chosen", "You watch this bug"
        FILED = "filed", "You watch this bug because you filed it"
        SIGNED_OFF = "signed-off", "You watch this bug because you signed it off"
        # Never stored: it holds for as long as the bug names the person.
        ASSIGNED = "assigned", "You watch this bug because it is assigned to you"

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="watches", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="watches")
    cause = models.CharField(max_length=12, choices=Cause)
    is_on = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_watch_a_person", fields=["bug", "user"])]


class InboxEntry(models.Model):
    """All that one action, such as an edit, a comment or a whole import, means to one person."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="inbox")
    at = models.DateTimeField(default=timezone.now)
    actor = models.TextField()
    via = models.CharField(max_length=20)
    # By this an import or a bulk edit finds the entries that it has begun.
    action = models.CharField(max_length=32, blank=True, default="")
    # Its text is not copied, so one that is edited or deleted in Gitea is edited or deleted here.
    comment = models.ForeignKey(BugEvent, models.CASCADE, null=True, related_name="+")
    # Rises when an import that is still running adds to it. Marking it read names the version that was shown.
    version = models.PositiveIntegerField(default=1)
    is_read = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(name="inbox_unread", fields=["user", "is_read"]),
            models.Index(name="inbox_action", fields=["action", "user"]),
        ]


class InboxItem(models.Model):
    """One thing that happened to one bug. `old` and `new` are those of a change of status."""

    class Reason(models.TextChoices):
        MENTIONED = "mentioned", "mentioned you"
        ASSIGNED = "assigned", "assigned to you"
        REGRESSED = "regressed", "regressed"
        RECURRED = "recurred", "seen again"
        STATUS = "status", "changed status"

    entry = models.ForeignKey(InboxEntry, models.CASCADE, related_name="items")
    bug = models.ForeignKey(Bug, models.CASCADE, related_name="+")
    reason = models.CharField(max_length=12, choices=Reason)
    old = models.TextField(blank=True)
    new = models.TextField(blank=True)

    @property
    def phrase(self) -> str:
        if self.reason == self.Reason.STATUS:
            return f"{self.old} → {self.new}"
        return self.get_reason_display()


class ReadMention(models.Model):
    """A note that someone has read a comment in Gitea that mentions them."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    comment = models.ForeignKey("IssueComment", models.CASCADE, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_mention_a_comment", fields=["comment", "user"])]


class MailChoice(models.Model):
    """Where someone wants their mail. None goes there until they have shown that the address is theirs."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="mail_choice")
    address = models.CharField(max_length=254, blank=True)
    is_on = models.BooleanField(default=True)
    is_confirmed = models.BooleanField(default=False)
