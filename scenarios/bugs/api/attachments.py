"""The files on a bug and its comments."""

from datetime import datetime
from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema, Status

from scenarios.bugs.attachments import storing
from scenarios.bugs.attachments.models import BugAttachment
from scenarios.bugs.editing import get_bug
from scenarios.bugs.views.attachments import inert_response
from scenarios.core.addresses import absolute_url
from scenarios.core.api import PROBLEMS, Limit, Offset, actor_of, text_body
from scenarios.core.views import converters  # noqa: F401 (registers bug_id)
from scenarios.errors import InputError

router = Router()


class AttachmentOut(Schema):
    id: int
    name: str
    content_type: str
    size: int
    url: str = Field(description="For a browser. A token reads it at `/api/v1/attachments/ID`.")
    event: int = Field(validation_alias="event_id", description="Its comment, or other line of the timeline.")
    author: str = Field(validation_alias="event.actor")
    at: datetime = Field(validation_alias="event.at")

    @staticmethod
    def resolve_url(attachment: BugAttachment) -> str:
        return absolute_url(attachment.get_absolute_url())


class AttachmentList(Schema):
    items: list[AttachmentOut]
    count: int


@router.get("/bugs/{bug_id:id}/attachments", response={200: AttachmentList, **PROBLEMS}, url_name="attachments")
def list_attachments(request: HttpRequest, id: str, limit: Limit = 50, offset: Offset = 0) -> dict[str, Any]:
    """List a bug's attachments, oldest first, with those of its comments."""
    found = storing.attachments_of(get_bug(id)).select_related("event")
    return {"items": found[offset : offset + limit], "count": found.count()}


@router.post(
    "/bugs/{bug_id:id}/attachments",
    response={201: AttachmentOut, **PROBLEMS},
    openapi_extra=text_body("The file"),
    url_name="attachments",
)
def attach_file(request: HttpRequest, id: str, name: Annotated[str, Query(min_length=1)]) -> Status[BugAttachment]:
    bug = get_bug(id)
    if request.content_type == "multipart/form-data":
        raise InputError("send the file itself as the body, as with curl --data-binary @sim.log")
    event = storing.attach(bug, [(name, request.body)], actor_of(request))
    return Status(201, storing.attachments_of(bug).get(event=event))


@router.get("/attachments/{int:number}", response={200: None, **PROBLEMS}, url_name="attachment")
def read_attachment(request: HttpRequest, number: int) -> HttpResponse:
    """Download an attachment."""
    return inert_response(storing.get_attachment(number))


@router.delete("/attachments/{int:number}", response={204: None, **PROBLEMS}, url_name="attachment")
def remove_attachment(request: HttpRequest, number: int) -> Status[None]:
    storing.remove_attachment(storing.get_attachment(number), actor_of(request))
    return Status(204, None)
