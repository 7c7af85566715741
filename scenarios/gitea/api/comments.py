"""Adding a comment to a bug, which may also go to its issue."""

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status
from pydantic import Base64Bytes

from scenarios.bugs import editing as service
from scenarios.bugs.api.bugs import EventOut
from scenarios.bugs.attachments.storing import MAX_FILES, comment_with_files
from scenarios.core.api import PROBLEMS, actor_of
from scenarios.gitea.issues.comments import add_and_send

router = Router()


class Comment(Schema):
    text: str
    send: bool = Field(False, description="Also post it on the bug's Gitea issue.")
    attachments: dict[str, Base64Bytes] = Field({}, max_length=MAX_FILES, description="Files by name, in base64.")


@router.post("/bugs/{bug_id:id}/comments", response={201: EventOut, **PROBLEMS})
def add_comment(request: HttpRequest, id: str, body: Comment) -> Status[object]:
    bug, files = service.get_bug(id), list(body.attachments.items())
    if body.send:
        return Status(201, add_and_send(bug, body.text, actor_of(request), files=files))
    return Status(201, comment_with_files(bug, body.text, files, actor_of(request)))
