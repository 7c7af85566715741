"""Files that outlive their request. No page can fill a file box, so a form that is drawn again carries them as text."""

import base64
import json
from typing import NamedTuple

from django.core.exceptions import BadRequest
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.http import HttpRequest

from scenarios.text import MEGABYTE

FIELD = "kept_upload"
# As text they grow by a third, and must still fit in a request.
MOST_BYTES = 30 * MEGABYTE


class Kept(NamedTuple):
    """An uploaded file that a form carries back to the browser.

    `packed` is the value to send as `kept_upload`. It is empty for a file that is too large to carry.
    """

    name: str
    size: int
    packed: str


def pack_uploads(request: HttpRequest, field: str) -> list[Kept]:
    """Pack the files that came in this field of the request, so that the form can carry them back."""
    total = sum(upload.size or 0 for _, uploads in request.FILES.lists() for upload in uploads)
    kept = []
    for upload in request.FILES.getlist(field):
        packed = _packed(field, upload) if total <= MOST_BYTES else ""
        kept.append(Kept(upload.name or "", upload.size or 0, packed))
    return kept


def _packed(field: str, upload: UploadedFile) -> str:
    upload.seek(0)
    return json.dumps([field, upload.name, base64.b64encode(upload.read()).decode()])


def unpack(packed: str) -> tuple[str, SimpleUploadedFile]:
    try:
        field, name, content = json.loads(packed)
        return str(field), SimpleUploadedFile(str(name), base64.b64decode(content, validate=True))
    except (ValueError, TypeError, RecursionError):
        raise BadRequest("A kept upload is damaged.") from None


def restore_uploads(request: HttpRequest) -> None:
    """Put kept files back among the request's own. Files that were chosen anew take their place, as in a file box."""
    if FIELD not in request.POST:
        return
    chosen_anew = set(request.FILES)
    fields = request.POST.copy()
    for field, upload in map(unpack, fields.pop(FIELD)):
        if field not in chosen_anew:
            request.FILES.appendlist(field, upload)
    request.POST = fields  # type: ignore[assignment]
