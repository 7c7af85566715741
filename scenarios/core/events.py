"""Events, by which a subject tells those that it may not import that something has changed."""

from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class Event(Generic[Arguments]):
    """An event that one subject sends and others receive.

    It is like Django's `Signal`, but mypy checks each sender and receiver against its arguments. Receivers run inside
    the sender's transaction, in the order in which `scenarios/receivers.py` connects them.
    """

    def __init__(self) -> None:
        self._receivers: tuple[Callable[Arguments, object], ...] = ()

    def connect(self, *receivers: Callable[Arguments, object]) -> None:
        self._receivers += receivers

    def send(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        for receiver in self._receivers:
            receiver(*args, **kwargs)


class Lookup(Generic[Arguments, Value]):
    """A value that a subject needs from one that it may not import. `scenarios/receivers.py` says who supplies it."""

    get: Callable[Arguments, Value]

    def connect(self, supplier: Callable[Arguments, Value]) -> None:
        self.get = supplier
