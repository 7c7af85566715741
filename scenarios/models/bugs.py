"""Bugs."""

from django.db import models
from django.urls import reverse


class Bug(models.Model):
    key = models.CharField(max_length=200, unique=True)
    public_id = models.CharField(max_length=200)
    title = models.TextField()
    status = models.TextField(default="unknown")
    severity = models.TextField(default="unknown")
    bundled = models.BooleanField(default=False)
    verification = models.CharField(max_length=20, default="unverified")
    gitea_issue = models.PositiveIntegerField(null=True, blank=True)
    gitea_synced_status = models.TextField(blank=True)

    def get_absolute_url(self) -> str:
        return reverse("bug", args=[self.public_id])
