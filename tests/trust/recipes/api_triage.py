from scenarios.bugs.bulk import edit_many
from scenarios.bugs.editing import create_bug, get_bug
from scenarios.bugs.models import BugConflict
from scenarios.bugs.saved_searches import save_search
from scenarios.core.models.accounts import User
from scenarios.gitea import links
from scenarios.gitea.issues import opening
from scenarios.gitea.models.issues import Issue
from scenarios.library.snapshots import get_scenario
from scenarios.record_sync.conflicts import stamp_of
from tests.support.records import record, upload
from tests.support.writes import ACTOR, Write, recipe

BUG = "/api/v1/bugs/bug-1800"


@recipe("POST /api/v1/bulk-edits")
def edit_all():
    return Write("/api/v1/bulk-edits", {"action": "status", "value": "fixed", "q": "status:open"})


@recipe("POST /api/v1/bulk-edits/{batch}/undo")
def undo():
    return Write(f"/api/v1/bulk-edits/{edit_many([get_bug('bug-1800').pk], 'status', 'fixed', ACTOR).batch}/undo")


@recipe("PUT /api/v1/searches/{name}")
def save():
    return Write("/api/v1/searches/Open", {"q": "status:open"})


@recipe("DELETE /api/v1/searches/{name}")
def forget():
    save_search(User.objects.get(username="admin"), "Open", "status:open")
    return Write("/api/v1/searches/Open")


@recipe("POST /api/v1/records")
def import_a_record():
    return Write("/api/v1/records?name=bug-5.md", record())


@recipe("POST /api/v1/conflicts/{number}")
def take_theirs():
    conflict = BugConflict.objects.create(bug=get_bug("bug-1800"), field="status", theirs="fixed", source="a file")
    return Write(f"/api/v1/conflicts/{conflict.pk}", {"pick": "theirs", "stamp": stamp_of(conflict, "open")})


@recipe("POST /api/v1/bugs/{id}/renumber")
def renumber():
    upload(record("bug-1800"), "bug-1800.md")
    return Write(f"{BUG}/renumber")


def link(state="open"):
    Issue.objects.create(number=7, title="mem is unscaled", state=state)
    links.link_bug(get_bug("bug-1800"), 7, ACTOR)


@recipe("PUT /api/v1/bugs/{id}/issue")
def link_a_bug():
    return Write(f"{BUG}/issue", {"issue": 7})


@recipe("DELETE /api/v1/bugs/{id}/issue")
def unlink_a_bug():
    link()
    return Write(f"{BUG}/issue?issue=7")


@recipe("POST /api/v1/bugs/{id}/issue/drive")
def drive():
    link()
    links.link_bug(create_bug(ACTOR, title="The same", public_id="bug-2"), 7, ACTOR)
    return Write("/api/v1/bugs/bug-2/issue/drive")


@recipe("POST /api/v1/bugs/{id}/issue/settle")
def keep_ours():
    link("closed")
    return Write(f"{BUG}/issue/settle", {"keep": "ours", "status": "open", "state": "closed"})


@recipe("POST /api/v1/bugs/{id}/issue/request")
def open_an_issue():
    return Write(f"{BUG}/issue/request")


@recipe("DELETE /api/v1/bugs/{id}/issue/request")
def cancel():
    opening.request_issue(get_bug("bug-1800"), ACTOR)
    return Write(f"{BUG}/issue/request")


@recipe("POST /api/v1/scenarios/{slug}/issues")
def link_a_scenario():
    return Write("/api/v1/scenarios/sample/issues", {"issue": "#7"})


@recipe("DELETE /api/v1/scenarios/{slug}/issues/{number}")
def unlink_a_scenario():
    links.link_scenario(get_scenario("sample"), 7)
    return Write("/api/v1/scenarios/sample/issues/7")


@recipe("POST /api/v1/gitea/issues/{number}/bug")
def make_a_bug(repository):
    return Write(f"/api/v1/gitea/issues/{repository.open_issue()}/bug")


@recipe("POST /api/v1/gitea/sync")
def sync_now():
    return Write("/api/v1/gitea/sync")


@recipe("POST /api/v1/bulk-edits")
def edit_the_named():
    return Write("/api/v1/bulk-edits", {"action": "status", "value": "fixed", "bugs": ["bug-1800"]})


@recipe("POST /api/v1/conflicts/{number}")
def keep_our_value():
    conflict = BugConflict.objects.create(bug=get_bug("bug-1800"), field="status", theirs="fixed", source="a file")
    return Write(f"/api/v1/conflicts/{conflict.pk}", {"pick": "ours", "stamp": stamp_of(conflict, "open")})
