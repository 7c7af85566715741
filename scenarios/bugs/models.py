"""Bugs. `BugRecord.fields` is the truth; the columns of `Bug` and its terms are drawn from it for lists."""

from datetime import UTC, datetime

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from scenarios.records.fields import UNKNOWN

UNDATED = datetime(1900, 1, 1, tzinfo=UTC)
WORD_LENGTH = 100
TERM_LENGTH = 300


class Bug(models.Model):
    """A bug, with the fields that lists show and filter by.

    It is kept narrow, so that facets over the whole log read few pages.
    """

    class Verification(models.TextChoices):
        UNVERIFIED = "unverified"
        VERIFIED = "verified"
        FAILED = "failed"
        STALE = "stale"
        REGRESSED = "regressed"

    class Evidence(models.TextChoices):
        NONE = "none"
        FAILING = "failing"
        INCOMPLETE = "incomplete"
        PASSING = "passing"
        PROVEN = "proven"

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
    # What its guards say. Only guards/evidence.py writes it.
    evidence = models.CharField(max_length=10, choices=Evidence, default=Evidence.NONE)
    gitea_issue = models.PositiveIntegerField(null=True, blank=True)
    gitea_synced_status = models.CharField(max_length=WORD_LENGTH, blank=True)
    # As the record has it. `Duplicate` says where it leads.
    duplicate_of = models.CharField(max_length=120, blank=True, default="")
    # An original's `occurrences`, `last_seen` and `seen_again` take in those of its duplicates.
    duplicate_count = models.IntegerField(default=0)
    own_seen_again = models.BooleanField(default=False)
    # See records/kinds.py.
    kind = models.CharField(max_length=16, default="")
    crash_signature = models.CharField(max_length=500, blank=True, default="")
    first_file = models.CharField(max_length=TERM_LENGTH, blank=True, default="")
    file_count = models.IntegerField(default=0)
    # What a title that was cut short was cut from.
    sentence = models.TextField(blank=True, default="")
    # Only bugs/risk.py writes these three.
    risk = models.IntegerField(default=0)
    reference_count = models.IntegerField(default=0)
    recent_changes = models.IntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["reported", "sort_key"], name="bug_newest"),
            models.Index(fields=["status", "severity", "component", "assignee", "verification"], name="bug_facets"),
            # With all that the grouped list needs to size each kind.
            models.Index(fields=["kind", "duplicate_of", "duplicate_count"], name="bug_kind"),
            models.Index(fields=["risk", "reported", "sort_key"], name="bug_risk"),
        ]

    def __str__(self) -> str:
        return self.public_id

    def get_absolute_url(self) -> str:
        return reverse("bug", args=[self.public_id])

    def timeline_url(self) -> str:
        """Return the address of its page with the timeline drawn, which otherwise waits until it comes into view."""
        return f"{self.get_absolute_url()}?timeline=latest"

    def comment_url(self, event: int) -> str:
        return f"{self.get_absolute_url()}?timeline=all#comment-{event}"

    @property
    def whole_title(self) -> str:
        return self.sentence or self.title

    @property
    def is_dated(self) -> bool:
        return self.reported != UNDATED

    @property
    def tags(self) -> list[str]:
        return self.tag_lines.split("\n")[:-1]


class BugRecord(models.Model):
    bug = models.OneToOneField(Bug, models.CASCADE, primary_key=True, related_name="record")
    # [name, value] pairs, since PostgreSQL would reorder the keys of an object.
    fields = models.JSONField(default=list)
    # The buglog.json entry as last imported: the base of the next merge with that log.
    log_entry = models.TextField(blank=True)


class Duplicate(models.Model):
    """Where a record's `duplicate_of` leads. Only `bugs/duplicates/counting.py` writes these rows."""

    bug = models.OneToOneField(Bug, models.CASCADE, primary_key=True, related_name="duplicate_link")
    # The bug that it names. None while no bug has that id, or if following it would lead in a circle.
    named = models.ForeignKey(Bug, models.SET_NULL, null=True, related_name="+")
    # The end of the chain, which gains its occurrences: `named`, unless that is a duplicate too.
    original = models.ForeignKey(Bug, models.SET_NULL, null=True, related_name="duplicates")
    is_circular = models.BooleanField(default=False)
    # It was seen after the original's status was last set, and so puts the original in Seen again.
    is_news = models.BooleanField(default=False)


class RecordText(models.Model):
    """Where in git a record's text was when xceweb read or wrote it, and how old each of its values is."""

    class GitStatus(models.TextChoices):
        COMMITTED = "committed"
        MODIFIED = "modified"
        UNTRACKED = "untracked"

    # HEAD at the time. Empty, like the next three, for a text that was not in a checkout.
    commit = models.CharField(max_length=64, blank=True, default="")
    standing = models.CharField(max_length=10, choices=GitStatus, blank=True, default="")  # Its git status.
    # From the top of the checkout.
    path = models.TextField(blank=True, default="")
    # The length of the checkout's reflog.
    moves = models.IntegerField(default=0)
    # See records/ancestry.py. Where it is empty, every value is as old as the text.
    stamps = models.JSONField(default=dict)

    class Meta:
        abstract = True


class BugFile(RecordText):
    """A record's text as last imported from, or exported to, one folder: the base of the next merge."""

    UPLOADED = "upload:"
    BUNDLED = "bundled:"
    DOWNLOADED = "download:"

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="files", db_index=False)
    # The real path of the folder that holds the file itself.
    folder = models.TextField()
    # Where an export to a new folder puts it: "" or "sub/".
    subfolder = models.TextField(blank=True, default="")
    name = models.TextField()
    text = models.TextField()
    # When the text arose. A copy has the time of its original.
    at = models.DateTimeField(default=timezone.now)
    # A digest of the id and values in the text, so that an export need not parse it to see that it is up to date.
    digest = models.CharField(max_length=64, blank=True, default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bug", "folder"], name="one_file_a_folder")]
        indexes = [models.Index(fields=["name"], name="bug_file_name")]


class FormerText(RecordText):
    """A text that a record's file or download once had. A copy of it may yet turn up, or be edited."""

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="former_texts")
    name = models.TextField()
    text = models.TextField()
    at = models.DateTimeField()
    folder = models.TextField(blank=True, default="")
    # The length of the reflog when another text was found in its place.
    moves_when_gone = models.IntegerField(default=0)


class LogReading(models.Model):
    """A commit at which a buglog.json was imported. Xceweb is past it, and past all that led to it."""

    folder = models.TextField()
    # From the top of the checkout.
    path = models.TextField()
    commit = models.CharField(max_length=64)


class FileNote(models.Model):
    """What a bug's page says about its file."""

    class Kind(models.TextChoices):
        BRANCH = "branch"  # An edit came from a side branch, and the main line does not have it yet.
        DELETED = "deleted"

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="file_notes")
    kind = models.CharField(max_length=10, choices=Kind)
    # The branch, or the folder.
    place = models.TextField()
    path = models.TextField()
    # Of a deletion: a commit that has it.
    commit = models.CharField(max_length=64, blank=True, default="")
    # Of an edit: the field, or nothing for a new record; and its value `before`, in the `file`, and as `merged`.
    field = models.TextField(blank=True, default="")
    edit = models.JSONField(default=dict)

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def short_place(self) -> str:
        """Return enough of the folder's path to tell clones apart. Readers need not learn the server's layout."""
        return "/".join(self.place.split("/")[-2:])


class BugTerm(models.Model):
    """A tag, path, related id or test, casefolded, for filters and for links in both directions."""

    class Kind(models.TextChoices):
        TAG = "tag"
        FILE = "file"
        RELATED = "related"
        TEST = "test"

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="terms")
    kind = models.CharField(max_length=8, choices=Kind)
    value = models.CharField(max_length=TERM_LENGTH)

    class Meta:
        indexes = [models.Index(fields=["kind", "value", "bug"], name="bug_term")]


class TagCount(models.Model):
    """How many bugs have a tag, for the facets of the whole log. Only `bugs/index.py` writes these rows."""

    tag = models.CharField(max_length=TERM_LENGTH, unique=True)
    bugs = models.IntegerField()


class FileActivity(models.Model):
    """How many recent commits changed a source file, in the checkout that records were last imported from."""

    # Casefolded, like a `BugTerm`.
    path = models.CharField(max_length=TERM_LENGTH, unique=True)
    commits = models.IntegerField()


class BugConflict(models.Model):
    """A field changed both here and in a file. The field `id` means that the file holds another bug.

    A field has one conflict for each value that waits to be picked or passed over.
    """

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="conflicts")
    field = models.TextField()
    theirs = models.JSONField(null=True)
    source = models.TextField()
    # The file's other values that go with `theirs`, as a status's date does.
    along = models.JSONField(default=dict)

    class Meta:
        # Not unique by bug and field: a second file's value must not replace the first's.
        constraints = []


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
    sort = models.CharField(max_length=20, blank=True, default="")
    is_grouped = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_search_a_name")]
