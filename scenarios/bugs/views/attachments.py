"""Receiving, serving and removing attachments."""

from pathlib import PurePosixPath

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from scenarios.bugs.attachments import storing
from scenarios.bugs.attachments.models import BugAttachment
from scenarios.core.views.access import editor_view, reader_view
from scenarios.core.views.base import Request, actor_of, download

FIELD = "attachments"


def uploaded_files(request: HttpRequest) -> storing.Files:
    """Return the files of a form's attachment box, each cut just past the limit.

    One that is too large leaves the request, so that the form comes back offering to keep only the others.
    """
    uploads = request.FILES.getlist(FIELD)
    files = [(upload.name or "", upload.read(storing.MAX_BYTES + 1)) for upload in uploads[: storing.MAX_FILES + 1]]
    request.FILES.setlist(FIELD, [upload for upload in uploads if (upload.size or 0) <= storing.MAX_BYTES])
    return files


def inert_response(attachment: BugAttachment) -> HttpResponse:
    """Show an image or a text, and offer anything else for download, under a policy that lets nothing run."""
    name, content_type = attachment.name, attachment.content_type
    if attachment.is_image:
        # Saved under a name such as x.html, it would be opened as a page.
        name = f"{PurePosixPath(name).stem}.{content_type.partition('/')[2]}"
    elif content_type == storing.TEXT:
        content_type += "; charset=utf-8"
    response = download(bytes(attachment.data), name, content_type)
    if content_type != storing.BYTES:
        response["Content-Disposition"] = response["Content-Disposition"].replace("attachment", "inline", 1)
    response["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; sandbox"
    response["X-Content-Type-Options"] = "nosniff"
    response["Cache-Control"] = "private, max-age=3600"
    return response


@reader_view
@require_safe
def contents(request: Request, pk: int) -> HttpResponse:
    return inert_response(get_object_or_404(BugAttachment, pk=pk))


@editor_view
@require_POST
def remove(request: Request, pk: int) -> HttpResponse:
    attachment = storing.get_attachment(pk)
    storing.remove_attachment(attachment, actor_of(request))
    messages.success(request, f"Removed {attachment.name}.")
    return redirect(storing.bug_of(attachment).timeline_url())
