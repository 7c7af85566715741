"""What `import_bugs`, `export_bugs` and `sync_bugs` ask with `--server`."""

from django.http import HttpRequest
from ninja import Router, Status

from scenarios.client.records import ExportStep, ImportStep, Receipts, Reply
from scenarios.core.actor import Via
from scenarios.core.api import PROBLEMS, actor_of
from scenarios.record_sync import remote

router = Router()


@router.post("/record-sync/import", response={200: Reply, **PROBLEMS})
def import_step(request: HttpRequest, step: ImportStep) -> Reply:
    """Import files of the client's. If the reply has questions, send the step again with their answers added."""
    return remote.import_step(step, actor_of(request)._replace(via=Via.IMPORT))


@router.post("/record-sync/export", response={200: Reply, **PROBLEMS})
def export_step(request: HttpRequest, step: ExportStep) -> Reply:
    """Say what to write to a folder of the client's, for one batch of bugs. It may ask questions too."""
    return remote.export_step(step, actor_of(request))


@router.post("/record-sync/written", response={204: None, **PROBLEMS})
def note_written(request: HttpRequest, sent: Receipts) -> Status[None]:
    """Say which files were written. Their next edits are merged against those texts."""
    remote.note_written(sent.receipts)
    return Status(204, None)
