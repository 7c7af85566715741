"""A whole scenario: a cluster, the bugs it shows, and the steps and checks that a build must pass."""

from dataclasses import dataclass, field

from scenarios.cluster.modes import Match, Units
from scenarios.cluster.snapshot import Cluster
from scenarios.cluster.steps import Attachment, Step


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
    """`errors` is None where the project's patterns hold. `crashes` are the signatures of its bugs' crashes."""

    slug: str
    title: str = ""
    description: str = ""
    bugs: tuple[str, ...] = ()
    cluster: Cluster = field(default_factory=Cluster)
    checks: tuple[Check, ...] = ()
    steps: tuple[Step, ...] = ()
    files: tuple[Attachment, ...] = ()
    args: tuple[str, ...] = ()
    exit_code: int = 0
    known_open: bool = False
    masks: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    errors: tuple[str, ...] | None = None
    crashes: tuple[str, ...] = ()

    @property
    def is_still(self) -> bool:
        """Whether it is a cluster and checks alone, which is all that format 1 holds."""
        return self == Document(self.slug, self.title, self.description, self.bugs, self.cluster, self.checks)

    @property
    def is_crash_test(self) -> bool:
        """Whether it gives the program something to do, and expects only that it survives."""
        has_expectation = self.checks or any(step.is_judged for step in self.steps)
        return not has_expectation and bool(self.steps or self.args or self.files)
