"""Records in and out through the browser."""

import tempfile
from functools import partial

from django.http import FileResponse, HttpResponse
from django.views.decorators.http import require_safe

from scenarios.records.markdown import BOM
from scenarios.services import bug_export
from scenarios.services.actor import Via
from scenarios.services.bug_import import import_sources, uploaded
from scenarios.services.bugs import get_bug
from scenarios.text import read_stream
from scenarios.views.access import editor_view, reader_view
from scenarios.views.base import Request, actor_of, download, render_page
from scenarios.views.bugs.listing import search_of

_LISTED = 200
_ORDER = ("refused", "conflicting", "skipped", "updated", "created", "unchanged")


@editor_view
def upload(request: Request) -> HttpResponse:
    """A preview stores nothing, not even the files: the browser sends them again to import them."""
    context: dict[str, object] = {}
    if files := request.FILES.getlist("files"):
        is_preview = "import" not in request.POST
        sources = [uploaded(file.name or "", partial(read_stream, file, "")) for file in files]
        report = import_sources(sources, actor_of(request)._replace(via=Via.IMPORT), dry_run=is_preview)
        outcomes = sorted(report.outcomes, key=lambda each: (_ORDER.index(each.result), not each.notes))
        context = {"report": report, "is_preview": is_preview, "outcomes": outcomes[:_LISTED]}
        context["unlisted"] = len(outcomes[_LISTED:])
    is_missing = request.method == "POST" and not files
    context["is_missing"] = is_missing
    return render_page(request, "bugs/import.html", context, partial="report", status=400 if is_missing else 200)


@reader_view
@require_safe
def download_record(request: Request, public_id: str) -> HttpResponse:
    name, text = next(bug_export.downloads([get_bug(public_id).pk]))
    return download(text, name.rpartition("/")[2], "text/markdown; charset=utf-8")


@reader_view
@require_safe
def download_zip(request: Request) -> FileResponse:
    stream = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    bug_export.write_zip(search_of(request).pks(), stream)
    stream.seek(0)
    return FileResponse(stream, as_attachment=True, filename="bugs.zip")


@reader_view
@require_safe
def download_csv(request: Request) -> HttpResponse:
    # Without the mark, Excel does not read the file as UTF-8.
    return download(BOM + bug_export.as_csv(search_of(request).pks()), "bugs.csv", "text/csv; charset=utf-8")
