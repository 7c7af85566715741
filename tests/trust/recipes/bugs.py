from scenarios.bugs.bulk import edit_many
from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import BugConflict
from scenarios.record_sync.conflicts import stamp_of
from tests.support.records import record
from tests.support.writes import ACTOR, Write, recipe, stores_nothing

stores_nothing("bug-similar bug-likely bug-originals")
BUG = "/bugs/bug-1800/"


@recipe("bug-new")
def new_bug():
    return Write("/bugs/new/", {"title": "The pager hangs"})


@recipe("bug")
def seen_again():
    return Write(BUG, {"seen-again": "1"})


@recipe("bug")
def comment():
    return Write(BUG, {"comment": "On two hosts."})


@recipe("bug")
def edit_a_field():
    return Write(BUG, {"field": "severity", "value": "high", "seen": "unknown"})


@recipe("bug-list")
def apply():
    return Write("/bugs/", {"action": "status", "value": "fixed", "bug": get_bug("bug-1800").pk})


@recipe("bug-list")
def undo():
    return Write("/bugs/", {"undo": edit_many([get_bug("bug-1800").pk], "status", "fixed", ACTOR).batch})


@recipe("bug-searches")
def save_a_search():
    return Write("/bugs/-/searches/", {"name": "Open", "q": "status:open"})


@recipe("bug-import")
def import_a_record():
    return Write("/bugs/-/import/", {"import": "1"}, {"files": ("bug-5.md", record().encode())})


@recipe("bug-conflicts")
def keep_ours():
    conflict = BugConflict.objects.create(bug=get_bug("bug-1800"), field="status", theirs="fixed", source="a file")
    return Write("/bugs/-/conflicts/", {"conflict": conflict.pk, "pick": "ours", "stamp": stamp_of(conflict, "open")})


@recipe("POST /api/v1/bugs")
def create():
    return Write("/api/v1/bugs", {"title": "The pager hangs"})


@recipe("PATCH /api/v1/bugs/{id}")
def edit():
    return Write("/api/v1/bugs/bug-1800", {"severity": "high"})


@recipe("POST /api/v1/bugs/{id}/seen")
def seen():
    return Write("/api/v1/bugs/bug-1800/seen")


@recipe("POST /api/v1/bugs/{id}/comments")
def add_comment():
    return Write("/api/v1/bugs/bug-1800/comments", {"text": "On two hosts."})
