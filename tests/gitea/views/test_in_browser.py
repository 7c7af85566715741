from playwright.sync_api import expect

from scenarios.bugs.editing import create_bug, get_bug
from tests.support.browser import serious_findings


def test_an_admin_links_settles_accepts_and_opens_an_issue(page, sign_in, repository, automatic_pass, actor):
    repository.open_issue("The scheduler prints raw bytes")
    create_bug(actor, title="mem is unscaled", status="fixed")
    create_bug(actor, title="slots go negative")
    sign_in("admin")

    page.goto("/gitea/settings/")
    page.get_by_role("button", name="Test the connection").click()
    expect(page.locator("#findings .chip.ok")).to_have_count(5)
    expect(page.get_by_text("Anyone else is refused")).to_be_visible()
    assert serious_findings(page) == []

    automatic_pass()
    page.goto("/bugs/bug-1/")
    page.get_by_label("Issue to link").fill("sched")
    page.get_by_role("button", name="prints raw bytes").click()
    expect(page.locator("#gitea-panel")).to_contain_text("The bug is fixed, but the issue is open")
    page.goto("/gitea/conflicts/")
    assert serious_findings(page) == []
    page.get_by_role("button", name="Keep ours").click()
    page.get_by_role("link", name="Sync", exact=True).click()
    expect(page.get_by_text("Would close #1")).to_be_visible()
    assert serious_findings(page) == []
    page.get_by_role("button", name="Accept and start syncing").click()

    page.goto("/bugs/bug-2/")
    page.get_by_role("link", name="Open a new issue").click()
    page.get_by_label("Title").fill("Slots can go below zero")
    page.get_by_role("button", name="Open the issue").click()
    expect(page.locator("#gitea-panel")).to_contain_text("waiting to open")
    automatic_pass()
    expect(page.locator("#gitea-panel").get_by_role("link", name="#2 Slots can go below zero")).to_be_visible()
    assert (repository.issue(1)["state"], get_bug("bug-2").gitea_issue) == ("closed", 2)


def test_the_bug_s_page_follows_the_sync_without_a_reload(page, sign_in, repository, linked, cli, automatic_pass):
    linked()
    blocker = {"index": repository.open_issue(), "owner": "gitea-admin", "repo": repository.full_name.split("/")[1]}
    repository.api("POST", "/issues/1/dependencies", json=blocker)
    cli("gitea_sync")
    sign_in("editor")
    page.goto("/bugs/bug-1/")
    panel, timeline = page.locator("#gitea-panel"), page.locator("#timeline")

    page.get_by_label("Comment", exact=True).fill("Mended by the new allocator.")
    page.get_by_role("button", name="Comment and send to #1").click()
    expect(timeline).to_contain_text("waiting to go to #1")
    page.get_by_label("Comment", exact=True).fill("Half a thought")
    automatic_pass()
    expect(timeline.get_by_role("link", name="Sent to #1")).to_be_visible()
    expect(page.get_by_label("Comment", exact=True)).to_have_value("Half a thought")

    page.get_by_label("Edit status", exact=True).click()
    page.get_by_role("combobox", name="Status").select_option("fixed")
    page.get_by_role("button", name="Save").click()
    expect(panel).to_contain_text("Waiting to close #1")
    automatic_pass()
    expect(panel).to_contain_text("Could not close #1")
    assert serious_findings(page) == []


def test_the_fields_follow_a_newly_linked_issue(page, sign_in, repository, cli, automatic_pass, account, actor):
    login = repository.server.new_user("ann")
    repository.grant(login, "write")
    account("editor", login)
    repository.open_issue("The scheduler prints raw bytes", assignees=[login])
    create_bug(actor, title="mem is unscaled")
    cli("gitea_sync")
    sign_in("editor")
    page.goto("/bugs/bug-1/")
    page.get_by_label("Issue to link").fill("sched")
    page.get_by_role("button", name="prints raw bytes").click()
    expect(page.locator("#gitea-unlink")).to_be_visible()
    page.get_by_label("Edit note", exact=True).click()
    page.locator("#part-status_note [name=value]").fill("Half a thought")
    automatic_pass()
    expect(page.locator("#part-assignee")).to_contain_text(login)
    expect(page.locator("#part-status_note [name=value]")).to_have_value("Half a thought")
