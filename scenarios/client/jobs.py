"""What a runner and the server say to each other. The runner always asks, and any request may be sent again."""

import base64
from enum import StrEnum
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter

from scenarios.cluster import Document, Step
from scenarios.git.provenance import SHORT_ID, Provenance
from scenarios.proving.findings import Finding
from scenarios.proving.proofs import Proof
from scenarios.readers.attachments import with_files_from
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.scenario_writer import write_scenario
from scenarios.runner.replies import LineReply

Count = Annotated[int, Field(ge=0, lt=2**31)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
STEPS = TypeAdapter(Step)


class JobKind(StrEnum):
    RUN = "run"
    PROVE = "prove"
    BISECT = "bisect"
    CONSOLE = "console"


class JobState(StrEnum):
    WAITING = "waiting"
    BUILDING = "building"
    RUNNING = "running"
    OPEN = "open"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE_STATES = (JobState.WAITING, JobState.BUILDING, JobState.RUNNING, JobState.OPEN)


class PackedScenario(BaseModel):
    """A scenario file's text, and its files in base64."""

    text: str
    files: dict[str, str]

    @classmethod
    def of(cls, document: Document) -> "PackedScenario":
        files = {each.name: base64.b64encode(each.data or b"").decode() for each in document.files}
        return cls(text=write_scenario(document), files=files)

    def unpacked(self) -> Document:
        contents = {name: base64.b64decode(data) for name, data in self.files.items()}
        return with_files_from(read_scenario(self.text, "the scenario"), contents)


class AssignedBug(BaseModel):
    """What it takes to find a bug's fix, and to prove it."""

    id: str
    fixed_by: str = ""
    issue: int | None = None
    tests: list[str] = []


class Assignment(BaseModel):
    """One attempt at a job. It names commits, a variant and programs, and never a command line.

    With `finds_fix`, the two builds are the bug's fix and its parent, if the runner can find them.
    """

    job: int
    attempt: int
    kind: JobKind
    ref: str
    before: str
    variant: str
    program: str
    finds_fix: bool
    main_names: list[str]
    scenarios: list[PackedScenario]
    bug: AssignedBug | None
    idle_seconds: float


class HeldJob(BaseModel):
    """A job that a runner is working on. `lines` is the number of the last line of it that it has been given."""

    job: Count
    attempt: Count
    lines: Count = 0


class RunnerPoll(BaseModel):
    """What a runner says each time that it polls.

    `instance` is new each time that the runner starts. `wants` are the kinds of job that it has room for.
    """

    name: Name
    instance: Name
    slots: Count = 1
    is_sandboxed: bool = True
    variants: list[Name] = []
    programs: list[Name] = []
    held: list[HeldJob] = []
    wants: list[JobKind] = []
    is_leaving: bool = False


class TypedLine(BaseModel):
    """A line for a console to type.

    `typed` is a Step as `STEPS` writes it. With none, the programs are asked to end.
    """

    job: int
    number: int
    typed: dict[str, Any] | None

    @property
    def step(self) -> Step | None:
        return None if self.typed is None else STEPS.validate_python(self.typed)


class Orders(BaseModel):
    start: Assignment | None = None
    lines: list[TypedLine] = []
    stop: list[int] = []


class JobBuild(BaseModel):
    """A commit that a job builds. `name` is what it was asked for as."""

    name: str
    commit: str
    subject: str

    @property
    def short(self) -> str:
        return self.commit[:SHORT_ID]


class JobPlay(BaseModel):
    """One play of a scenario, as a job reports it.

    `scenario` is a position among the assignment's. `capture` and `layout` are its transcript's.
    """

    scenario: Count
    provenance: Provenance
    rules: dict[str, Any]
    capture: str
    layout: dict[str, Any]
    is_before: bool


class JobReport(BaseModel):
    """News of a job. The reports of an attempt are numbered from 1, and each is taken once.

    `replies` are to a console's `line`, one for each build. Line 0 is what they printed as they started.
    `program` takes the lines that name none.
    """

    runner: str = ""
    attempt: Count = 0
    number: Count = 0
    state: JobState | None = None
    note: str = ""
    log: str = ""
    builds: list[JobBuild] = []
    rules: dict[str, Any] | None = None
    program: str = ""
    programs: list[str] = []
    line: Count = 0
    replies: list[LineReply] = []
    plays: list[JobPlay] = []
    finding: Finding | None = None
    proof: Proof | None = None
