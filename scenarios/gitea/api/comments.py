"""Adding a comment to a bug, which may also go to its issue."""

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from scenarios.bugs import editing as service
from scenarios.bugs.api.bugs import EventOut
from scenarios.core.api import PROBLEMS, actor_of
from scenarios.gitea.issues.comments import add_and_send

router = Router()


class Comment(Schema):
    text: str
    send: bool = Field(False, description="Also post it on the bug's Gitea issue.")


@router.post("/bugs/{bug_id:id}/comments", response={201: EventOut, **PROBLEMS})
def add_comment(request: HttpRequest, id: str, body: Comment) -> Status[object]:
    if body.send:
        return Status(201, add_and_send(service.get_bug(id), body.text, actor_of(request)))
    return Status(201, service.add_comment(service.get_bug(id), body.text, actor_of(request)))
