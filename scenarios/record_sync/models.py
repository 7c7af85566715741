"""What is kept of clones that the server cannot read."""

from django.db import models


class CloneCommit(models.Model):
    """A commit that led to a sync from another machine. A clone that has not fetched it can still be placed."""

    sha = models.CharField(max_length=64, unique=True)
    # With spaces between.
    parents = models.TextField()
