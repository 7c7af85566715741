from scenarios.bugs.attachments.storing import attach
from scenarios.bugs.editing import get_bug
from tests.support.writes import ACTOR, Write, recipe


def attached():
    return attach(get_bug("bug-1800"), [("a.replay", b"submit 1")], ACTOR).attachments.get().pk


@recipe("bug")
def comment_with_a_file():
    return Write("/bugs/bug-1800/", {"comment": "The log."}, files={"attachments": ("sim.log", b"ready")})


@recipe("POST /api/v1/bugs/{id}/attachments")
def attach_by_api():
    return Write("/api/v1/bugs/bug-1800/attachments?name=sim.log", "ready")


@recipe("attachment-remove")
def remove():
    return Write(f"/attachments/{attached()}/remove/")


@recipe("DELETE /api/v1/attachments/{number}")
def remove_by_api():
    return Write(f"/api/v1/attachments/{attached()}")


@recipe("attachment-copy")
def copy():
    return Write(f"/attachments/{attached()}/copy/", {"scenario": "sample"})


@recipe("POST /api/v1/attachments/{number}/copy")
def copy_by_api():
    return Write(f"/api/v1/attachments/{attached()}/copy", {"scenario": "sample"})
