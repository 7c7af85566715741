"""Real xceweb processes beside the real Gitea."""

import zipfile

import httpx

from tests.support.site import wait_until

# A dead process's lease would run out by itself in half a minute.
END_LEASE = "from scenarios.gitea.models.issues import Tracker; Tracker.change(held_until=None)"

# Refuses while a pass is running or due, since that pass would read the next change with no delivery.
PUT_OFF_POLLING = """
from datetime import timedelta
from django.utils import timezone
from scenarios.core.models.outbox import OutboxItem
from scenarios.gitea.models.issues import Issue, Tracker
waiting = Issue.objects.filter(cued=True).exists() or OutboxItem.objects.filter(kind="reconcile").exists()
idle = Tracker.objects.filter(held_until=None, due_at__gt=timezone.now())
print("put off" if not waiting and idle.update(due_at=timezone.now() + timedelta(days=1)) else "busy")
"""


def test_a_process_killed_between_a_write_and_its_bookkeeping_opens_one_issue(gitea_site, repository, relay):
    relay.after("POST", "/issues", lambda: gitea_site.kill(process), answer=False)
    process = gitea_site.start("gitea_sync", "--create", "bug-1590")
    wait_until(lambda: process.poll() is not None, "the kill")
    assert len(repository.issues()) == 1
    gitea_site.python(END_LEASE)
    assert "bug-1590: link #1, which was already opened for it" in gitea_site.ok("gitea_sync", "--create", "bug-1590")
    assert len(repository.issues()) == 1


def test_several_serving_processes_write_once_and_take_a_webhook_as_a_cue(gitea_site, repository, relay):
    gitea_site.env["XCEWEB_GITEA_WEBHOOK_SECRET"] = "a webhook secret"
    headers = {"Authorization": f"Bearer {gitea_site.account()}"}
    gitea_site.ok("gitea_sync", "--create", "bug-1590")
    url = gitea_site.serve("--workers", 3)
    hook = {"url": f"{url}/gitea/webhook", "content_type": "json", "secret": "a webhook secret"}
    repository.api("POST", "/hooks", json={"type": "gitea", "active": True, "events": ["issues"], "config": hook})
    relay.requests.clear()

    def deliveries():
        return gitea_site.log.read_text().count("POST /gitea/webhook 204")

    with httpx.Client(base_url=f"{url}/api/v1", headers=headers, trust_env=False) as api:
        api.patch("/bugs/bug-1590", json={"status": "open"}).raise_for_status()
        wait_until(deliveries, "the echo of our own write")
        assert repository.issue(1)["state"] == "open"
        # With polling put off, only the delivery can bring the next change.
        wait_until(lambda: "put off" in gitea_site.python(PUT_OFF_POLLING), "the sync to fall idle")
        repository.set_state(1, "closed")
        wait_until(lambda: api.get("/bugs/bug-1590").json()["status"] == "fixed", "the pull")
    wait_until(lambda: deliveries() > 1, "the delivery's line in the log")
    assert deliveries() == 2
    assert [write.split()[0] for write in relay.writes] == ["PATCH"]

    token, backup = repository.server.bot_token, gitea_site.folder / "backup"
    gitea_site.ok("backup", backup)
    with zipfile.ZipFile(backup) as archive:
        saved = b"".join(map(archive.read, archive.namelist())).decode()
    assert repository.full_name in saved
    assert token not in saved + gitea_site.log.read_text()
