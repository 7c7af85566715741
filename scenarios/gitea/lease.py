"""The right to run a pass, which one process holds at a time on however many hosts."""

import secrets
import time
from datetime import timedelta
from typing import Self

from django.db.models import Q
from django.db.models.functions import Now

from scenarios.gitea.client import TIMEOUT_SECONDS
from scenarios.gitea.errors import Cause, GiteaError
from scenarios.gitea.models.issues import Tracker

# Longer than a request can take, so that no write is still under way when another process takes over.
LEASE_SECONDS = TIMEOUT_SECONDS + 10
_RENEW_AFTER_SECONDS = 2


class Lease:
    """The right to do background work, which one process holds at a time.

    It is timed by the database's clock, and a process that dies simply stops renewing it.
    """

    def __init__(self) -> None:
        self._name = secrets.token_hex(16)
        self._renewed = 0.0

    def take(self) -> bool:
        Tracker.objects.get_or_create(pk=1)
        return self._hold(Q(held_until=None) | Q(held_until__lt=Now()))

    def keep(self) -> None:
        if time.monotonic() - self._renewed <= _RENEW_AFTER_SECONDS:
            return
        if not self._hold(Q(holder=self._name)):
            raise GiteaError(Cause.TAKEN_OVER, "This pass stalled, and another process took over from it.")

    def _hold(self, condition: Q) -> bool:
        asked = time.monotonic()
        until = Now() + timedelta(seconds=LEASE_SECONDS)
        if not Tracker.objects.filter(condition).update(holder=self._name, held_until=until):
            return False
        self._renewed = asked
        return True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        Tracker.objects.filter(holder=self._name).update(holder="", held_until=None)
