"""Making a bug's attachment one of a scenario's files."""

from django.http import HttpRequest
from ninja import Field, Router

from scenarios.bugs.attachments.storing import get_attachment
from scenarios.core.api import StrictBody, actor_of
from scenarios.library.api.editing import EDITED, EditOut, SeenVersion, edited, version_of
from scenarios.runs.running.editing import save_file

router = Router()


class AttachmentCopyIn(StrictBody):
    scenario: str = Field(description="Its slug.")
    name: str | None = Field(None, description="By default, the attachment's. A file of that name is replaced.")


@router.post("/attachments/{int:number}/copy", response=EDITED)
def copy_attachment(request: HttpRequest, number: int, body: AttachmentCopyIn, seen: SeenVersion = None) -> EditOut:
    """Add an attachment to the files that a scenario's program starts with."""
    attachment, version = get_attachment(number), version_of(body.scenario, seen)
    save_file(version, body.name or attachment.name, bytes(attachment.data), actor_of(request))
    return edited(version.scenario)
