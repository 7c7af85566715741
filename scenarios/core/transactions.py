"""Making one transaction of a whole request, so that its change and its receipt are stored together or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction

_engine: Any = connection  # Both of our engines have the methods of `xceweb.one_writer.OneWriter`.


@contextmanager
def atomic_from_first_write() -> Iterator[None]:
    """Open a transaction that keeps other writers waiting only from the first write inside it.

    So whatever a request reads, parses or judges before that holds nobody up.
    """
    _engine.begins_late = not connection.in_atomic_block
    try:
        with transaction.atomic():
            yield
    finally:
        _engine.begins_late = False


def commit_so_far() -> None:
    """Commit what the request has written, and let other writers in. Call it before slow work, such as a network call.

    A retry after a crash does those writes again, so they must be harmless to repeat. Inside a `transaction.atomic`,
    and outside a request, it does nothing.
    """
    if _engine.begins_late and len(connection.atomic_blocks) == 1 and not connection.needs_rollback:
        _engine.commit_and_go_on()
