"""A whole scenario: a cluster, the bugs it shows, and the steps and checks that a build must pass."""

from dataclasses import dataclass, field

from scenarios.cluster.modes import Match, Units
from scenarios.cluster.snapshot import Cluster
from scenarios.cluster.steps import Attachment, Step

DEFAULT_VARIANT = "default"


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
    """A whole scenario, as its file holds it.

    `errors` is None where the project's patterns hold. `crashes` are the signatures of its bugs' crashes. `program` and
    `services` are names from xceweb.toml, and the default program's name is empty.
    """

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
    program: str = ""
    services: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    repeat: int = 1

    @property
    def format_3_keys(self) -> list[str]:
        """Name the keys in use, its steps' too, that format 2 lacks."""
        used = {
            "program": self.program,
            "services": self.services,
            "variants": self.variants,
            "repeat": self.repeat > 1,
        }
        of_steps = [key for step in self.steps for key in step.format_3_keys]
        return [key for key, is_used in used.items() if is_used] + of_steps

    @property
    def format(self) -> int:
        """Return the oldest format of the scenario file that can hold it."""
        if self.format_3_keys or any(step.indent for step in self.steps):
            return 3
        return 1 if self.is_still else 2

    def runs_in(self, variant: str) -> bool:
        """Say whether it is run, and owed, in a variant of the build."""
        return not self.variants or (variant.strip().lower() or DEFAULT_VARIANT) in self.variants

    def program_of(self, step: Step) -> str:
        return step.program or self.program

    @property
    def is_still(self) -> bool:
        """Say whether the scenario is a cluster and checks alone, which is all that format 1 holds."""
        return self == Document(self.slug, self.title, self.description, self.bugs, self.cluster, self.checks)

    @property
    def is_crash_test(self) -> bool:
        """Say whether the scenario gives the program something to do, and expects only that it survives."""
        has_expectation = self.checks or any(step.is_judged for step in self.steps)
        return not has_expectation and bool(self.steps or self.args or self.files)
