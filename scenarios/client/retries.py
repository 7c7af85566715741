"""How long to go on trying a server that is away or busy."""

import os
import random
import time

from scenarios.errors import InputError
from scenarios.text import quoted

VARIABLE = "XCEWEB_RETRY_SECONDS"
_USUAL_SECONDS = 30
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 8.0


def allowed_seconds() -> int:
    given = os.environ.get(VARIABLE, "").strip() or str(_USUAL_SECONDS)
    if not (given.isdecimal() and len(given) < 7):
        raise InputError(f"{VARIABLE} is {quoted(given)}; give a whole number of seconds")
    return int(given)


class Backoff:
    """The pauses between the tries of one request. Its time starts at the first failure."""

    def __init__(self, seconds: int) -> None:
        self._seconds = seconds
        self._deadline: float | None = None
        self._pause = _FIRST_PAUSE

    def next_pause(self, retry_after: str = "") -> float | None:
        """Return how long to wait, or None when it is time to give up, as it is if the server asks for a longer wait
        than is left.
        """
        now = time.monotonic()
        if self._deadline is None:
            self._deadline = now + self._seconds
        left = self._deadline - now
        asked = float(retry_after) if retry_after.isdecimal() else 0.0
        if left <= asked:
            return None
        # Shards that were turned away together should not all come back together.
        pause = self._pause * random.uniform(0.75, 1)
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        return max(asked, min(pause, left))
