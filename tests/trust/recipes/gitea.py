from django.utils import timezone

from scenarios.models.gitea import Issue, IssueLink, Tracker
from scenarios.services import gitea_issues, gitea_links, gitea_plan
from scenarios.services.bugs import create_bug, get_bug
from scenarios.services.snapshots import get_scenario
from tests.support.writes import ACTOR, Write, recipe, stores_nothing

stores_nothing("gitea-settings")
BUG = "/gitea/bugs/bug-1800"


def link(state="open"):
    Issue.objects.create(number=7, title="mem is unscaled", state=state)
    gitea_links.link_bug(get_bug("bug-1800"), 7, ACTOR)


@recipe("gitea-sync")
def sync_now():
    return Write("/gitea/sync/")


@recipe("gitea-accept")
def accept():
    Tracker.change(read_at=timezone.now())
    return Write("/gitea/accept/", {"digest": gitea_plan.digest(gitea_plan.dry_run())})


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
    gitea_links.link_bug(create_bug(ACTOR, title="The same", public_id="bug-2"), 7, ACTOR)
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
    gitea_issues.request_issue(get_bug("bug-1800"), ACTOR, "mem is unscaled")
    return Write(f"{BUG}/cancel/")


@recipe("gitea-scenario-link")
def link_a_scenario():
    return Write("/gitea/scenarios/sample/link/", {"q": "7"})


@recipe("gitea-scenario-unlink")
def unlink_a_scenario():
    gitea_links.link_scenario(get_scenario("sample"), 7)
    return Write("/gitea/scenarios/sample/unlink/7/")
