"""The files that people attach."""

from django.db import models
from django.urls import reverse

from scenarios.bugs.models import BugEvent


class BugAttachment(models.Model):
    """A file on a line of a bug's timeline, or a screenshot on a sign-off.

    `content_type` is what its contents were found to be, never what its name or its sender said.
    """

    event = models.ForeignKey(BugEvent, models.CASCADE, null=True, related_name="attachments")
    signoff = models.ForeignKey("SignOff", models.CASCADE, null=True, related_name="screenshots")
    name = models.CharField(max_length=200)
    content_type = models.CharField(max_length=30)
    data = models.BinaryField()

    def get_absolute_url(self) -> str:
        return reverse("screenshot" if self.signoff_id else "attachment", args=[self.pk])

    @property
    def is_image(self) -> bool:
        return self.content_type.startswith("image/")
