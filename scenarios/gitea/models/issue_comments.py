"""Comments on Gitea's issues: those that we have read, where each is shown, and those that we post."""

from django.db import models

from scenarios.gitea.models.issues import Issue


class IssueComment(models.Model):
    """A comment as last read. Every one in the repository has a row, so that a lower count tells a deletion.

    That takes in those on pull requests, which have no `Issue`, and whose text is not kept.
    """

    id = models.BigIntegerField(primary_key=True)
    issue = models.ForeignKey(Issue, models.DO_NOTHING, db_constraint=False, related_name="comments")
    author_id = models.BigIntegerField()
    author = models.TextField()
    text = models.TextField(blank=True)
    # The hidden first line of a comment that xceweb posted. The text is without it.
    marker = models.TextField(blank=True)
    # A verdict or a link back, which tells a timeline nothing new.
    is_notice = models.BooleanField(default=False)
    created = models.DateTimeField()
    is_edited = models.BooleanField(default=False)


class ShownComment(models.Model):
    """The event that stands for a comment in one bug's timeline."""

    event = models.OneToOneField("BugEvent", models.CASCADE, primary_key=True, related_name="shown_comment")
    bug = models.ForeignKey("Bug", models.CASCADE, related_name="+", db_index=False)
    comment = models.ForeignKey(IssueComment, models.CASCADE, related_name="showings")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bug", "comment"], name="a_comment_shows_once")]


class IssuePost(models.Model):
    """A comment that is to be posted once: someone's comment here (`event`), or else a link back.

    The row stays after it is sent, so that the same is never posted twice, nor comes back as Gitea's.
    """

    issue = models.ForeignKey(Issue, models.CASCADE, related_name="posts")
    bug = models.ForeignKey("Bug", models.CASCADE, null=True, related_name="posts")
    scenario = models.ForeignKey("Scenario", models.CASCADE, null=True, related_name="posts")
    event = models.ForeignKey("BugEvent", models.CASCADE, null=True, related_name="posts")
    # By this it is found among the issue's comments, should Gitea's answer be lost.
    marker = models.TextField()
    # Gitea's id of the comment. It waits in the outbox until it has one.
    sent_as = models.BigIntegerField(null=True, db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issue", "event"], name="one_post_a_comment"),
            models.UniqueConstraint(fields=["issue", "scenario"], name="one_link_back_a_scenario"),
            models.UniqueConstraint(
                fields=["issue", "bug"], condition=models.Q(event=None), name="one_link_back_a_bug"
            ),
        ]

    @property
    def subject(self) -> str:
        """The bug's id, or the scenario's slug."""
        if self.scenario:
            return self.scenario.slug
        assert self.bug
        return self.bug.public_id

    @property
    def step(self) -> str:
        if self.event:
            return f"send {self.event.actor}'s comment to #{self.issue_id}"
        return f"post a link back on #{self.issue_id}"
