"""Attaching files to a bug or a comment, finding them, and removing them."""

import io
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PureWindowsPath

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Length
from PIL import Image

from scenarios.bugs.attachments.models import BugAttachment
from scenarios.bugs.editing import add_comment
from scenarios.bugs.models import Bug, BugEvent
from scenarios.bugs.timeline import log_event
from scenarios.core.actor import Actor
from scenarios.errors import InputError, NotFoundError
from scenarios.text import MEGABYTE, counted, decode, printable, quoted, storable

MAX_FILES = 10
MAX_BYTES = 20 * MEGABYTE
# The `kind` of the timeline's line for files that came without a comment.
ATTACHED = "attached"
TEXT = "text/plain"
BYTES = "application/octet-stream"
# SVG is left out, since it can hold scripts. It is shown as the text that it is.
_IMAGE_FORMATS = ["PNG", "JPEG", "GIF", "WEBP"]
# A page shows each image, and a larger one would stall the reader's browser.
_MAX_PIXELS = 50_000_000
_LONGEST_NAME = 200

# The name and contents of each.
Files = Sequence[tuple[str, bytes]]


@transaction.atomic
def attach(bug: Bug, files: Files, actor: Actor) -> BugEvent:
    """Put files on a bug, as one line of its timeline."""
    attachments = checked(files)
    if not attachments:
        raise InputError("choose a file to attach")
    return _store(attachments, log_event(bug, actor, ATTACHED, new=counted(len(attachments), "file")))


@transaction.atomic
def comment_with_files(bug: Bug, text: str, files: Files, actor: Actor) -> BugEvent:
    """Add a comment and its files, or neither."""
    attachments = checked(files)
    return _store(attachments, add_comment(bug, text, actor))


def checked(files: Files) -> list[BugAttachment]:
    """Return the files as unsaved attachments, or refuse them."""
    if len(files) > MAX_FILES:
        raise InputError(f"up to {MAX_FILES} files can be attached at once")
    attachments = []
    for given, data in files:
        # Either kind of slash ends a folder's name.
        name = printable(storable(PureWindowsPath(given).name)).strip()[-_LONGEST_NAME:] or "file"
        if len(data) > MAX_BYTES:
            raise InputError(f"the file {quoted(name)} is larger than the limit of {MAX_BYTES // MEGABYTE} MB")
        attachments.append(BugAttachment(name=name, content_type=_content_type(data), data=data))
    return attachments


def _content_type(data: bytes) -> str:
    """Tell an image by its header, which decodes nothing, and text by its encoding."""
    not_an_image = suppress(OSError, SyntaxError, ValueError, Image.DecompressionBombError)
    with not_an_image, Image.open(io.BytesIO(data), formats=_IMAGE_FORMATS) as image:
        if image.width * image.height <= _MAX_PIXELS:
            return "image/jpeg" if image.format == "MPO" else f"image/{str(image.format).lower()}"
    with suppress(InputError):
        decode(data, "")
        return TEXT
    return BYTES


def _store(attachments: Sequence[BugAttachment], event: BugEvent) -> BugEvent:
    for attachment in attachments:
        attachment.event = event
        attachment.save()
    return event


def attachments_of(bug: Bug) -> QuerySet[BugAttachment]:
    """Return the files on the bug's timeline, oldest first. Each has its `size` in place of its contents."""
    found = BugAttachment.objects.filter(event__bug=bug).defer("data").annotate(size=Length("data"))
    return found.order_by("pk")


def get_attachment(number: int) -> BugAttachment:
    """Return a file of a timeline. A sign-off's screenshots are not among these, since a sign-off never changes."""
    attachment = BugAttachment.objects.filter(pk=number, event__isnull=False).select_related("event__bug").first()
    if attachment is None:
        raise NotFoundError(f"there is no attachment {number}; it may have been removed")
    return attachment


def bug_of(attachment: BugAttachment) -> Bug:
    assert attachment.event
    return attachment.event.bug


@transaction.atomic
def remove_attachment(attachment: BugAttachment, actor: Actor) -> None:
    """Delete the contents for good. The timeline keeps the name."""
    deleted, _ = BugAttachment.objects.filter(pk=attachment.pk).delete()
    if deleted:
        log_event(bug_of(attachment), actor, "removed the attachment", new=attachment.name)
