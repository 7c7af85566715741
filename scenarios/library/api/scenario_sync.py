"""What `sync_scenarios --server` asks."""

from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Router, Status
from pydantic import Base64Bytes, BaseModel, Field

from scenarios.core.api import PROBLEMS, actor_of
from scenarios.library.scenario_sync import exchange
from scenarios.library.scenario_sync.exchange import Answer, FileHistory, Folder, Holding
from scenarios.library.scenario_sync.merging import Side
from scenarios.readers.attachments import with_files_from
from scenarios.readers.scenario_file import read_scenario

router = Router()


class FileIn(BaseModel):
    folder: Folder
    scenario: str = Field(description="The text of the scenario file")
    files: dict[str, Base64Bytes] = Field({}, description="The contents of its files by name, in base64")
    past: FileHistory = FileHistory()
    prefer: Side | None = Field(None, description="The side to take where both changed one thing")


class SyncedIn(BaseModel):
    folder: Folder
    numbers: dict[str, Annotated[int, Field(gt=0, lt=2**31)]] = Field(description="Each file's version, by slug")


@router.get("/scenario-sync", response=list[Holding], url_name="scenario_sync")
def list_holdings(request: HttpRequest, folder: Query[Folder]) -> list[Holding]:
    """List the digest of each scenario, by which a folder's unchanged files need not be sent."""
    return exchange.holdings(folder)


@router.post("/scenario-sync", response={200: Answer, **PROBLEMS}, url_name="scenario_sync")
def sync_file(request: HttpRequest, sent: FileIn) -> Answer:
    """Merge one file with its scenario."""
    document = with_files_from(read_scenario(sent.scenario, "the scenario"), sent.files)
    return exchange.sync_file(sent.folder, document, sent.past, sent.prefer, actor_of(request))


@router.put("/scenario-sync", response={204: None, **PROBLEMS}, url_name="scenario_sync")
def note_synced(request: HttpRequest, sent: SyncedIn) -> Status[None]:
    """Say which versions the folder's files now have. Their next edits are merged against those."""
    exchange.note_synced(sent.folder, sent.numbers)
    return Status(204, None)
