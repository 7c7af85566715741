from scenarios.client.records import Answers, ExportStep, FileText
from scenarios.record_sync.remote import export_step, note_written
from tests.support.records import record
from tests.support.writes import ACTOR, Write, recipe

FOLDER = "/home/ada/bugs"


def export():
    """A folder without git, which has no file for bug-1800."""
    told = Answers(tops={FOLDER: None}, texts={f"{FOLDER}/bug-1800.md": FileText()}, listings={FOLDER: []})
    return ExportStep(machine="laptop", folder=FOLDER, answers=told)


@recipe("POST /api/v1/record-sync/import")
def import_a_file():
    file = {"folder": FOLDER, "name": "bug-5.md", "shown": "bug-5.md", "text": record()}
    step = {"machine": "laptop", "files": [file], "answers": {"tops": {FOLDER: None}}}
    return Write("/api/v1/record-sync/import", step)


@recipe("POST /api/v1/record-sync/export")
def find_a_file_deleted():
    note_written([write.receipt for write in export_step(export(), ACTOR).writes])
    return Write("/api/v1/record-sync/export", export().model_dump(mode="json"))


@recipe("POST /api/v1/record-sync/written")
def report_a_written_file():
    [write] = export_step(export(), ACTOR).writes
    return Write("/api/v1/record-sync/written", {"receipts": [write.receipt]})
