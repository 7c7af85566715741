"""Records in and out through the browser."""

import tempfile
from functools import partial

from django.http import FileResponse, HttpResponse
from django.views.decorators.http import require_safe

from scenarios.bugs.editing import get_bug
from scenarios.bugs.views.listing import search_of
from scenarios.core.actor import Via
from scenarios.core.views.access import editor_view, reader_view
from scenarios.core.views.base import Request, actor_of, download, render_page
from scenarios.record_sync import exporting
from scenarios.record_sync.importing import TransferReport, import_sources, uploaded
from scenarios.records.markdown import BOM
from scenarios.text import read_stream

_LISTED = 200
_ORDER = ("refused", "conflicting", "skipped", "updated", "created", "unchanged")


@editor_view
def upload(request: Request) -> HttpResponse:
    """Preview or import uploaded records.

    A preview stores nothing, not even the files: the browser sends them again to import them.
    """
    if request.method != "POST":
        return render_page(request, "record_sync/import.html", {}, partial="report")
    files = request.FILES.getlist("files")
    if not files:
        return render_page(request, "record_sync/import.html", {"is_missing": True}, partial="report", status=400)

    is_preview, is_outdated = "import" not in request.POST, False
    shown = request.POST.get("shown")
    if is_preview or shown:
        report = _import(request, dry_run=True)
        # The bugs or the files have changed since the preview, so it would do something that was not shown.
        is_outdated = not is_preview and shown != report.stamp
    if not is_preview and not is_outdated:
        report = _import(request, dry_run=False)

    outcomes = sorted(report.outcomes, key=lambda each: (_ORDER.index(each.result), not each.notes))
    context = {
        "report": report,
        "is_preview": is_preview or is_outdated,
        "is_outdated": is_outdated,
        "outcomes": outcomes[:_LISTED],
        "unlisted": len(outcomes[_LISTED:]),
    }
    return render_page(
        request, "record_sync/import.html", context, partial="report", status=409 if is_outdated else 200
    )


def _import(request: Request, dry_run: bool) -> TransferReport:
    sources = []
    for file in request.FILES.getlist("files"):
        file.seek(0)
        sources.append(uploaded(file.name or "", partial(read_stream, file, "")))
    return import_sources(sources, actor_of(request)._replace(via=Via.IMPORT), dry_run=dry_run)


@reader_view
@require_safe
def download_record(request: Request, public_id: str) -> HttpResponse:
    name, text = next(exporting.downloads([get_bug(public_id).pk]))
    return download(text, name.rpartition("/")[2], "text/markdown; charset=utf-8")


@reader_view
@require_safe
def download_zip(request: Request) -> FileResponse:
    stream = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    exporting.write_zip(search_of(request).pks(), stream)
    stream.seek(0)
    return FileResponse(stream, as_attachment=True, filename="bugs.zip")


@reader_view
@require_safe
def download_csv(request: Request) -> HttpResponse:
    # Without the mark, Excel does not read the file as UTF-8.
    return download(BOM + exporting.as_csv(search_of(request).pks()), "bugs.csv", "text/csv; charset=utf-8")
