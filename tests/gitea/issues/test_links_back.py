"""The comment that leads from an issue in the real Gitea to its bug or scenario."""

from scenarios.bugs.editing import create_bug
from scenarios.gitea import links
from scenarios.gitea.issues import opening
from scenarios.gitea.tracker import pause


def test_what_a_person_links_leads_back_once_however_often_it_is_linked(repository, cli, actor, stored, settings):
    settings.BASE_URL = "https://xceweb.example.invalid"
    bug, number = create_bug(actor, title="mem is unscaled"), repository.open_issue()
    scenario = stored("{slug: small, resources: [{name: cpus, valtype: numeric}]}")
    for _ in range(2):
        links.link_bug(bug, number, actor)
        links.link_scenario(scenario, number)
        assert cli("gitea_sync").code == 0
        assert not bug.events.filter(kind="commented").exists()
        links.unlink_bug(bug, actor)
        links.unlink_scenario(scenario, number)
    to_bug, to_scenario = repository.comments(number)
    assert "https://xceweb.example.invalid/bugs/bug-1/" in to_bug
    assert "https://xceweb.example.invalid/scenarios/small/" in to_scenario


def test_a_link_that_is_undone_in_time_or_in_conflict_posts_nothing(repository, cli, actor):
    undone, disputed = create_bug(actor, title="A slip"), create_bug(actor, title="Fixed here", status="fixed")
    links.link_bug(undone, repository.open_issue(), actor)
    links.unlink_bug(undone, actor)
    links.link_bug(disputed, repository.open_issue(), actor)
    cli("gitea_sync")
    assert (repository.comments(1), repository.comments(2)) == ([], [])
    links.settle(disputed, actor, keep_ours=True, seen_status="fixed", seen_state="open")
    cli("gitea_sync")
    assert len(repository.comments(2)) == 1


def test_an_imported_link_leads_back_only_when_asked_and_an_opened_issue_never(repository, linked, cli, actor):
    linked()
    opening.request_issue(create_bug(actor, title="Opened from here"), actor)
    cli("gitea_sync")
    assert "bug-1: would post a link back on #1" in cli("gitea_sync", "--dry-run", "--link-back").out
    assert repository.comments(1) == []
    for _ in range(2):
        assert cli("gitea_sync", "--link-back").code == 0
    assert (len(repository.comments(1)), repository.comments(2)) == (1, [])


def test_asking_for_links_back_does_not_end_a_pause(repository, linked, cli):
    linked()
    pause()
    assert "stays paused" in cli("gitea_sync", "--link-back").err
    assert repository.comments(1) == []
    assert "ended the pause" in cli("gitea_sync").err
    assert len(repository.comments(1)) == 1
