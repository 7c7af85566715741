from django.utils import timezone

from scenarios.bugs.editing import add_comment, create_bug, edit_bug, get_bug
from scenarios.bugs.models import Bug
from scenarios.gitea import links, plan
from scenarios.gitea.issues import opening
from scenarios.gitea.issues.comments import send_comment
from scenarios.gitea.models.issues import Issue, IssueLink, Tracker
from scenarios.library.snapshots import get_scenario
from tests.support.writes import ACTOR, Write, recipe, stores_nothing

stores_nothing("gitea-settings")
BUG = "/gitea/bugs/bug-1800"


def link(state="open"):
    Issue.objects.create(number=7, title="mem is unscaled", state=state)
    links.link_bug(get_bug("bug-1800"), 7, ACTOR)


@recipe("gitea-sync")
def sync_now():
    return Write("/gitea/sync/")


@recipe("gitea-accept")
def accept():
    Tracker.change(read_at=timezone.now())
    return Write("/gitea/accept/", {"digest": plan.digest(plan.dry_run())})


@recipe("gitea-pause")
def pause():
    Tracker.change(accepted_at=timezone.now())
    return Write("/gitea/pause/")


@recipe("gitea-adopt")
def adopt():
    Tracker.change(replaced=True)
    return Write("/gitea/adopt/")


@recipe("gitea-make-bug")
def make_a_bug(repository):
    return Write("/gitea/issues/bug/", {"issue": repository.open_issue()})


@recipe("gitea-bug-link")
def link_a_bug():
    return Write(f"{BUG}/link/", {"q": "#7"})


@recipe("gitea-bug-unlink")
def unlink_a_bug():
    link()
    return Write(f"{BUG}/unlink/")


@recipe("gitea-bug-drive")
def drive():
    link()
    links.link_bug(create_bug(ACTOR, title="The same", public_id="bug-2"), 7, ACTOR)
    assert not IssueLink.objects.get(bug__key="bug-2").drives
    return Write("/gitea/bugs/bug-2/drive/")


@recipe("gitea-bug-settle")
def keep_ours():
    link("closed")
    return Write(f"{BUG}/settle/", {"keep": "ours", "status": "open", "state": "closed"})


@recipe("gitea-bug-open")
def open_an_issue():
    return Write(f"{BUG}/open/", {"title": "mem is unscaled"})


@recipe("gitea-bug-cancel")
def cancel():
    opening.request_issue(get_bug("bug-1800"), ACTOR, "mem is unscaled")
    return Write(f"{BUG}/cancel/")


@recipe("gitea-scenario-link")
def link_a_scenario():
    return Write("/gitea/scenarios/sample/link/", {"q": "7"})


@recipe("gitea-scenario-unlink")
def unlink_a_scenario():
    links.link_scenario(get_scenario("sample"), 7)
    return Write("/gitea/scenarios/sample/unlink/7/")


def say_where_scenarios_go(repository, settings):
    settings.GITEA_TOKEN = repository.server.code_token
    repository.commit_files({"xceweb.toml": 'scenarios = "scenarios"'})


@recipe("gitea-scenario-propose")
def propose(repository, settings):
    say_where_scenarios_go(repository, settings)
    return Write("/gitea/scenarios/sample/propose/")


@recipe("POST /api/v1/scenarios/{slug}/pull-request")
def propose_by_api(repository, settings):
    say_where_scenarios_go(repository, settings)
    return Write("/api/v1/scenarios/sample/pull-request")


def comment():
    link()
    return add_comment(get_bug("bug-1800"), "Seen on pc13v too.", ACTOR)


@recipe("gitea-comment-send")
def send_a_comment():
    return Write(f"{BUG}/comments/{comment().pk}/send/")


@recipe("POST /api/v1/bugs/{id}/comments/{comment}/send")
def send_a_comment_by_api():
    return Write(f"/api/v1/bugs/bug-1800/comments/{comment().pk}/send")


@recipe("gitea-comment-cancel")
def keep_a_comment_back():
    return Write(f"{BUG}/comments/{send_comment(comment()).event_id}/cancel/")


@recipe("DELETE /api/v1/bugs/{id}/comments/{comment}/send")
def keep_a_comment_back_by_api():
    return Write(f"/api/v1/bugs/bug-1800/comments/{send_comment(comment()).event_id}/send")


def regress():
    edit_bug(get_bug("bug-1800"), {"status": "fixed"}, ACTOR)
    Bug.objects.filter(key="bug-1800").update(verification=Bug.Verification.REGRESSED)


@recipe("bug-reopen")
def reopen():
    regress()
    return Write(f"{BUG}/reopen/")


@recipe("POST /api/v1/bugs/{id}/reopen")
def reopen_by_api():
    regress()
    return Write("/api/v1/bugs/bug-1800/reopen")


@recipe("gitea-reopening")
def reopen_automatically():
    return Write("/gitea/settings/reopening/", {"automatic": "on"})


@recipe("PUT /api/v1/gitea/reopening")
def reopen_automatically_by_api():
    return Write("/api/v1/gitea/reopening", {"automatic": True})


def import_a_link():
    Issue.objects.create(number=7, title="mem is unscaled", state="open")
    create_bug(ACTOR, title="From a record", gitea_issue=7)


@recipe("gitea-links-back")
def link_back():
    import_a_link()
    return Write("/gitea/settings/links-back/")


@recipe("POST /api/v1/gitea/links-back")
def link_back_by_api():
    import_a_link()
    return Write("/api/v1/gitea/links-back")
