"""How often each file of a checkout has changed lately."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from scenarios.git.checkout import Checkout
from scenarios.git.program import GitError, ask
from scenarios.text import storable

RECENT_DAYS = 90
MOST_PATHS = 20_000


def recent_changes(checkouts: Iterable[Checkout]) -> dict[str, int] | None:
    """Count the recent commits that changed each file, or return None if no checkout can tell.

    A shallow clone cannot: its first commit seems to add every file, and the rest are missing.
    """
    options = (f"--since={RECENT_DAYS}.days", "--no-merges", "--no-renames", "--no-show-signature", "--no-relative")
    counts: Counter[str] | None = None
    for checkout in checkouts:
        if not checkout.is_shallow:
            with suppress(GitError):
                listing = ask(checkout.top, "log", *options, "--name-only", "--format=", "-z", checkout.head, "--")
                counts = (counts or Counter()) | Counter(map(storable, os.fsdecode(listing).split("\0")[:-1]))
    return None if counts is None else dict(counts.most_common(MOST_PATHS))
