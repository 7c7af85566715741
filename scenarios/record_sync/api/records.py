"""Records in and out, as files."""

import io
from functools import partial
from typing import Annotated

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema, Status

from scenarios.bugs.editing import get_bug
from scenarios.bugs.search.results import Search
from scenarios.client.records import FileOutcome
from scenarios.core.actor import Via
from scenarios.core.api import PROBLEMS, Problem, actor_of, name_of, text_body
from scenarios.core.views import converters  # noqa: F401 (registers bug_id)
from scenarios.core.views.base import download
from scenarios.errors import InputError, StaleError
from scenarios.record_sync import exporting
from scenarios.record_sync.importing import TransferReport, import_sources, uploaded
from scenarios.records.markdown import BOM
from scenarios.text import read_stream

router = Router()


class UploadReport(Schema):
    counts: dict[str, int]
    outcomes: list[FileOutcome]
    stamp: str = Field(description="Names what was done, or what a dry run would do.")


class RefusedUpload(UploadReport):
    detail: str


def _import(request: HttpRequest, name: str, dry_run: bool) -> TransferReport:
    sources = []
    if request.content_type == "multipart/form-data":
        for _, files in request.FILES.lists():
            for file in files:
                file.seek(0)
                sources.append(uploaded(file.name or "", partial(read_stream, file, "")))
    elif name:
        sources.append(uploaded(name, partial(read_stream, io.BytesIO(request.body), "")))
    if not sources:
        raise InputError("send a file as the body and give its `name`, or send several as with curl -F file=@bug-5.md")
    return import_sources(sources, actor_of(request)._replace(via=Via.IMPORT), dry_run=dry_run)


@router.post(
    "/records",
    response={200: UploadReport, **PROBLEMS, 400: RefusedUpload | Problem},
    openapi_extra=text_body("A Markdown record or a buglog.json. A multipart form may bring several."),
)
def upload_records(
    request: HttpRequest,
    name: Annotated[str, Query(description="The name of the file in the body.")] = "",
    dry_run: bool = False,
    stamp: Annotated[str, Query(description="That of a dry run. If the result would differ: 409, and no change.")] = "",
) -> TransferReport | Status[RefusedUpload]:
    """Import Markdown records or a buglog.json.

    A file that is refused stops no other. The answer is then 400, and its `outcomes` say what became of each.
    """
    if stamp and _import(request, name, dry_run=True).stamp != stamp:
        raise StaleError("the bugs or the files have changed since the dry run; nothing was imported")
    report = _import(request, name, dry_run)
    if not report.count("refused"):
        return report
    taken = dict(UploadReport.model_validate(report))
    return Status(400, RefusedUpload(detail=f"Not every record can be imported: {report.summary}.", **taken))


@router.get("/bugs/{bug_id:id}/record", response={200: str, **PROBLEMS})
def download_record(request: HttpRequest, id: str) -> HttpResponse:
    """Download the bug as Markdown, which may be edited and sent back."""
    name, text = next(exporting.downloads([get_bug(id).pk]))
    return download(text, name.rpartition("/")[2], "text/markdown; charset=utf-8")


@router.get("/records.zip")
def download_zip(request: HttpRequest, q: str = "") -> HttpResponse:
    """Download the records of all the bugs that match."""
    stream = io.BytesIO()
    exporting.write_zip(Search(q, me=name_of(request)).pks(), stream)
    return download(stream.getvalue(), "bugs.zip", "application/zip")


@router.get("/records.csv")
def download_csv(request: HttpRequest, q: str = "", sort: str = "") -> HttpResponse:
    matches = Search(q, sort, me=name_of(request)).pks()
    return download(BOM + exporting.as_csv(matches), "bugs.csv", "text/csv; charset=utf-8")
