"""What is kept for a short while, so that a request is neither done twice nor lost."""

from django.conf import settings
from django.db import models
from django.utils import timezone


class Receipt(models.Model):
    """The answer to a write that came with a key. It may hold a new token, so only that key can unseal it."""

    digest = models.CharField(max_length=64, unique=True)
    sealed = models.BinaryField()
    created = models.DateTimeField(default=timezone.now, db_index=True)


class HeldForm(models.Model):
    """A form that arrived after its sign-in had ended. It waits for its owner to send it again."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="held_forms")
    address = models.TextField()
    # [name, value] pairs, in the order in which they were sent.
    fields = models.JSONField()
    created = models.DateTimeField(default=timezone.now)
