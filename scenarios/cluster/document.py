"""A whole scenario: a cluster, the bugs it shows and the checks that a build must pass."""

from dataclasses import dataclass, field
from enum import StrEnum

from scenarios.cluster.snapshot import Cluster


class Units(StrEnum):
    """The REPL's units mode."""

    BOTH = "both"
    RAW = "raw"
    HUMAN = "human"


class Match(StrEnum):
    VALUES = "values"
    FORMAT = "format"


@dataclass(frozen=True)
class Check:
    """A command and what it should print. One with a `baseline` is judged by that text alone."""

    command: str
    match: Match = Match.VALUES
    units: Units = Units.BOTH
    bug: str = ""
    known_open: bool = False
    baseline: str | None = None
    masks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Document:
    slug: str
    title: str = ""
    description: str = ""
    bugs: tuple[str, ...] = ()
    cluster: Cluster = field(default_factory=Cluster)
    checks: tuple[Check, ...] = ()
