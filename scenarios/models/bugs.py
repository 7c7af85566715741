"""Bugs. `BugRecord.fields` is the truth; the columns of `Bug` and its terms are drawn from it for lists."""

from datetime import UTC, datetime

from django.conf import settings
from django.db import models
from django.utils import timezone

from scenarios.models.quick import path_of
from scenarios.records.fields import UNKNOWN

UNDATED = datetime(1900, 1, 1, tzinfo=UTC)
WORD_LENGTH = 100
TERM_LENGTH = 300


class Bug(models.Model):
    """Kept narrow, so that facets over the whole log read few pages."""

    class Verification(models.TextChoices):
        UNVERIFIED = "unverified"
        VERIFIED = "verified"
        FAILED = "failed"
        STALE = "stale"
        REGRESSED = "regressed"

    key = models.CharField(max_length=400, unique=True)
    public_id = models.CharField(max_length=120)
    # The key that its files know it by, less any ~2. It differs from `key` after a collision or renumbering.
    family = models.CharField(max_length=400, db_index=True, default="")
    sort_key = models.CharField(max_length=200, db_index=True, default="")
    number = models.IntegerField(null=True)
    title = models.CharField(max_length=300)
    status = models.CharField(max_length=WORD_LENGTH, default=UNKNOWN)
    severity = models.CharField(max_length=WORD_LENGTH, default=UNKNOWN)
    component = models.CharField(max_length=WORD_LENGTH, blank=True)
    assignee = models.CharField(max_length=WORD_LENGTH, blank=True)
    # Each tag, followed by a line feed.
    tag_lines = models.TextField(blank=True)
    reported = models.DateTimeField(default=UNDATED)
    last_seen = models.DateTimeField(default=UNDATED)
    occurrences = models.IntegerField(default=0)
    legacy = models.BooleanField(default=False)
    seen_again = models.BooleanField(default=False)
    contradictory = models.BooleanField(default=False)
    bundled = models.BooleanField(default=False)
    verification = models.CharField(max_length=12, choices=Verification, default=Verification.UNVERIFIED)
    gitea_issue = models.PositiveIntegerField(null=True, blank=True)
    gitea_synced_status = models.CharField(max_length=WORD_LENGTH, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["reported", "sort_key"], name="bug_newest"),
            models.Index(fields=["status", "severity", "component", "assignee", "verification"], name="bug_facets"),
        ]

    def __str__(self) -> str:
        return self.public_id

    def get_absolute_url(self) -> str:
        return path_of("bug", self.public_id)

    @property
    def tags(self) -> list[str]:
        return self.tag_lines.split("\n")[:-1]


class BugRecord(models.Model):
    bug = models.OneToOneField(Bug, models.CASCADE, primary_key=True, related_name="record")
    # [name, value] pairs, since PostgreSQL would reorder the keys of an object.
    fields = models.JSONField(default=list)
    # The buglog.json entry as last imported: the base of the next merge with that log.
    log_entry = models.TextField(blank=True)


class BugFile(models.Model):
    """A record's text as last imported from, or exported to, one folder: the base of the next merge."""

    UPLOADED = "upload:"
    BUNDLED = "bundled:"

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="files", db_index=False)
    # The real path of the folder that holds the file itself.
    folder = models.TextField()
    # Where an export to a new folder puts it: "" or "sub/".
    subfolder = models.TextField(blank=True, default="")
    name = models.TextField()
    text = models.TextField()
    # When the text arose. A copy has the time of its original.
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bug", "folder"], name="one_file_a_folder")]


class FormerText(models.Model):
    """A text that a record's file once had. A copy of it may yet turn up in another folder."""

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="former_texts")
    name = models.TextField()
    text = models.TextField()
    at = models.DateTimeField()


class BugTerm(models.Model):
    """A tag, path or related id, casefolded, for filters and for links in both directions."""

    class Kind(models.TextChoices):
        TAG = "tag"
        FILE = "file"
        RELATED = "related"

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="terms")
    kind = models.CharField(max_length=8, choices=Kind)
    value = models.CharField(max_length=TERM_LENGTH)

    class Meta:
        indexes = [models.Index(fields=["kind", "value", "bug"], name="bug_term")]


class BugConflict(models.Model):
    """A field changed both here and in a file. The field `id` means that the file holds another bug."""

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="conflicts", db_index=False)
    field = models.TextField()
    theirs = models.JSONField(null=True)
    source = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bug", "field"], name="one_conflict_a_field")]


class BugEvent(models.Model):
    """One line of a bug's timeline. A comment's text is in `new`."""

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="events")
    at = models.DateTimeField(default=timezone.now)
    actor = models.TextField()
    via = models.CharField(max_length=20)
    kind = models.CharField(max_length=60)
    field = models.TextField(blank=True)
    old = models.TextField(blank=True)
    new = models.TextField(blank=True)
    # Shared by the events of one bulk edit, so that it can be undone.
    batch = models.UUIDField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["batch"], name="bug_batch", condition=models.Q(batch__isnull=False))]


class SavedSearch(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="saved_searches")
    name = models.CharField(max_length=60)
    query = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_search_a_name")]
