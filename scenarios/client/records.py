"""What `import_bugs`, `export_bugs` and `sync_bugs` exchange with a server.

The server decides, and the client only says what its files and its git hold. A step is sent with the answers so far.
It comes back either done, or undone and with more questions. Every path is the client's own.
"""

import base64
import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PlainSerializer, model_validator

from scenarios.git.activity import MOST_PATHS
from scenarios.git.graph import Parents


def _from_base64(given: Any) -> Any:
    if isinstance(given, str):
        return base64.b64decode(given, validate=True)
    return given


def _real_path(path: str) -> str:
    if path != "/" and not re.fullmatch(r"(/(?!\.\.?(/|$))[^/]+)+", path):
        raise ValueError("give a whole path from the root, without `.` or `..`")
    return path


def _way_down(way: str) -> str:
    if any(not part or part.startswith(".") or "\0" in part for part in way.split("/")):
        raise ValueError("give the way down from the folder, through nothing that is hidden")
    return way


Data = Annotated[bytes, BeforeValidator(_from_base64), PlainSerializer(lambda data: base64.b64encode(data).decode())]
RealPath = Annotated[str, Field(max_length=1000), AfterValidator(_real_path)]
Way = Annotated[str, AfterValidator(_way_down)]
ObjectId = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]


class GitQuestions(BaseModel):
    trees: list[str] = Field(default=[], description="Commits whose record files are to be listed")
    blobs: list[str] = Field(default=[], description="Each a blob's id, COMMIT:PATH or COMMIT^:PATH")
    steps: list[str] = Field(
        default=[], description="Each BEFORE..AFTER: which record files differ between two commits?"
    )


class Questions(BaseModel):
    tops: list[str] = Field(default=[], description="Folders: in which checkout does each lie?")
    texts: list[str] = Field(default=[], description="Files: what does each hold?")
    present: list[str] = Field(default=[], description="Paths: is anything there?")
    listings: list[str] = Field(default=[], description="Folders: which record files lie in each, or below it?")
    checkouts: dict[str, GitQuestions] = Field(default={}, description="By the top of the checkout")


class FileText(BaseModel):
    data: Data | None = Field(default=None, description="In base64; null if there is no such file")
    error: str = Field(default="", description="Why it cannot be read")


class GitAnswers(BaseModel):
    """What a client's git has said of one checkout. Null stands for what git does not have."""

    head: ObjectId
    branch: str | None
    is_shallow: bool
    refs: dict[str, ObjectId]
    moves: list[tuple[ObjectId, str, int]] = Field(description="The reflog, as [commit, action, time], the latest last")
    stashes: list[ObjectId]
    parents: dict[ObjectId, list[ObjectId]] = Field(
        default={}, description="The history, each commit before its parents"
    )
    trees: dict[str, dict[str, ObjectId] | None] = {}
    blobs: dict[str, Data | None] = {}
    steps: dict[str, dict[str, tuple[ObjectId | None, ObjectId | None]] | None] = {}

    @model_validator(mode="after")
    def _history_is_whole(self) -> Self:
        _require_order(self.parents)
        return self


def _require_order(parents: Parents) -> None:
    later: set[str] = set()
    for commit in reversed(parents):
        if not later.issuperset(parents[commit]):
            raise ValueError(f"the parents of {commit} must come after it")
        later.add(commit)


class Answers(BaseModel):
    tops: dict[RealPath, RealPath | None] = {}
    texts: dict[str, FileText] = {}
    present: dict[str, bool] = {}
    listings: dict[str, list[Way]] = {}
    checkouts: dict[RealPath, GitAnswers] = {}
    troubles: dict[RealPath, str] = Field(default={}, description="Why git cannot read a checkout")


class Step(BaseModel):
    machine: str = Field(pattern=r"^[\w.-]{1,100}$", description="Tells apart the machines of one account")
    answers: Answers = Answers()


class SentFile(BaseModel):
    folder: RealPath
    name: str = Field(max_length=255)
    root: RealPath | None = Field(default=None, description="The folder that was named, unless the file itself was")
    shown: str = Field(description="What to call it in the outcome")
    text: str


class ImportStep(Step):
    files: list[SentFile] = Field(description="Up to 500 records, or else all the logs. A dry run takes any files")
    names: dict[RealPath, list[str]] = Field(default={}, description="All the files of this import, by folder")
    dry_run: bool = False
    is_last: bool = Field(default=False, description="An import ends with such a step, which has no files")
    recent_changes: dict[str, Annotated[int, Field(ge=1, le=10**6)]] | None = Field(
        default=None, max_length=MOST_PATHS, description="In the last step: how many recent commits changed each file"
    )
    import_id: str = Field(
        default="", pattern="^[0-9a-f]{0,32}$", description="The same in each step, so that it is one entry in an inbox"
    )


class ExportStep(Step):
    folder: RealPath
    is_new: bool = Field(default=False, description="Whether the folder was made for this export")
    batch: int = Field(default=0, ge=0, description="0, and then each answer's `next_batch`")


class FileOutcome(BaseModel):
    model_config = {"from_attributes": True}

    source: str
    public_id: str
    result: str
    notes: list[str]
    changed: list[str]


class Write(BaseModel):
    name: Way = Field(description="The way from the folder to the file")
    text: str
    renamed: Way | None = Field(description="The name to give it afterwards")
    receipt: str = Field(pattern=r"^[!-~]+$", description="To be sent back once it is written")


class Reply(BaseModel):
    questions: Questions | None = Field(default=None, description="If there are any, the step was not taken")
    outcomes: list[FileOutcome] = []
    writes: list[Write] = []
    next_batch: int | None = None
    batches: int = 0


class Receipts(BaseModel):
    receipts: list[str]
