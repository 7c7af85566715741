"""The one table of work that waits for the background worker."""

from django.db import models
from django.utils import timezone


class OutboxItem(models.Model):
    """One thing to do about one row of another table. What to send is worked out when its turn comes."""

    kind = models.CharField(max_length=16)
    # The primary key of that row. The kind says which table it is in.
    key = models.BigIntegerField()
    # New each time that it is queued, so that news which comes while it is being sent is not retired with it.
    ticket = models.CharField(max_length=32)
    queued_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    claimed_until = models.DateTimeField(null=True)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "key"], name="one_outbox_item_a_kind")]
