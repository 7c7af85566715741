"""Unit tests' results on their way to being kept, and what comes back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from scenarios.client.suites import origin_body
from scenarios.git.provenance import Provenance
from scenarios.readers.unit_cases import Case, State
from scenarios.text import counted

_SENT_FIELDS = ("group", "name", "state", "text", "is_explained")
_NOUNS = {State.ERROR: "with an error"}


class SentTests(NamedTuple):
    """Unit tests' results, as they are sent.

    `source` names the files. They stay where they are, with whatever else a log may hold. `digests` are
    those of the guarding tests' source, or None if no checkout can tell them.
    """

    provenance: Provenance
    cases: Sequence[Case]
    source: str
    digests: dict[str, str] | None = None

    def body(self) -> dict[str, Any]:
        cases = [{name: getattr(case, name) for name in _SENT_FIELDS} for case in self.cases]
        return {"cases": cases, "source": self.source, "digests": self.digests, **origin_body(self.provenance)}


class KeptTests(NamedTuple):
    """The answer to unit tests' results that were stored.

    `counts` are by state, and `url` is that of the build's tests.
    """

    build: str
    url: str
    is_new: bool
    counts: dict[str, int]
    notes: list[str]


def summary_of(counts: Mapping[str, int]) -> str:
    """Sum up counts as in `7 tests: 2 failed, 5 passed`."""
    total = sum(counts.values())
    parts = [f"{counts[state]:,} {_NOUNS.get(state, state)}" for state in State if counts.get(state)]
    return f"{counted(total, 'test')}: {', '.join(parts)}"
