"""`--server`. The rules of a merge are tested both ways in tests/record_sync/."""

import json

import httpx
import pytest

from scenarios.bugs.editing import edit_bug, get_bug, values_of
from scenarios.bugs.models import Bug, BugConflict
from scenarios.errors import RefusedError
from tests.support.inbox import BOB, told, user
from tests.support.records import IMPORTER, entry, record, two_clones
from tests.support.remote_records import URL, answer
from tests.support.site import Site

pytest_plugins = ["tests.support.records", "tests.support.remote_records"]


def triage(**changes):
    edit_bug(get_bug("bug-5"), changes, IMPORTER)


def test_two_machines_without_a_database_sync_their_clones_with_a_running_server(site, tmp_path):
    site.install(empty=True)
    token, url = site.account(), site.serve()
    original = "\ufeff" + record(body="Zähler ×2").replace("\n", "\r\n")
    first, second = two_clones(tmp_path, original)
    first.bugs.log(entry())
    laptop, desktop = (
        Site(tmp_path / name, postgres="", XCEWEB_TOKEN=token, XCEWEB_MACHINE=name) for name in ("laptop", "desktop")
    )

    assert "2 created" in laptop.ok("sync_bugs", first.bugs.path, "--server", url)
    assert (first.bugs.names(), first.bugs.text()) == (["bug-001.md", "bug-5.md", "buglog.json"], original)

    with httpx.Client(base_url=f"{url}/api/v1", headers={"Authorization": f"Bearer {token}"}, trust_env=False) as api:
        api.patch("/bugs/bug-5", json={"severity": "high"}).raise_for_status()
        first.bugs.edit("None yet.", "Count once.")
        laptop.ok("sync_bugs", first.bugs.path, "--server", url)
        assert first.bugs.text() == original.replace("unknown", "high").replace("None yet.", "Count once.")

        first.push()
        second.pull()
        second.bugs.edit('"high"', '"unknown"')
        assert "1 updated" in desktop.ok("import_bugs", second.bugs.path, "--server", url)
        assert api.get("/bugs/bug-5").json()["severity"] == "unknown"
    assert not laptop.has_tables() and not desktop.has_tables()


def test_an_import_in_several_requests_is_one_entry_in_an_inbox(remote, folder, cli):
    user(BOB)
    folder.add(assignee="bob")
    folder.log(entry(assignee="bob"))
    assert cli("import_bugs", folder.path, "--server", URL).code == 0
    assert [summary for _, summary in told(BOB)] == ["2 assigned to you"]


def test_a_dry_run_stores_nothing_and_a_bad_file_stops_no_other(remote, folder, cli):
    folder.add()
    folder.put("bug-6.md", "")
    tried = cli("import_bugs", folder.path, "--server", URL, "--dry-run")
    assert (tried.code, Bug.objects.count()) == (1, 0)
    done = cli("import_bugs", folder.path, "--server", URL)
    assert "1 created" in done.out and "1 refused" in done.out
    assert (done.code, Bug.objects.get().public_id) == (1, "bug-5")


def test_an_export_that_was_cut_off_before_it_was_reported_is_still_the_base_of_the_next_edit(remote, folder):
    folder.add(severity="low")
    folder.load()
    triage(severity="high")

    def cut_off(request):
        if request.url.path.endswith("/written"):
            raise KeyboardInterrupt
        return answer(request)

    remote.relay = cut_off
    with pytest.raises(KeyboardInterrupt):
        folder.export()
    remote.relay = answer
    folder.edit('"high"', '"medium"')
    assert folder.load() == {"bug-5": "updated"}
    assert (values_of(get_bug("bug-5"))["severity"], BugConflict.objects.count()) == ("medium", 0)


def test_a_file_that_is_saved_while_the_server_plans_is_held_and_merged_by_the_next_sync(remote, folder):
    folder.add(severity="low")
    folder.load()
    triage(severity="high")

    def save_meanwhile(request):
        response = answer(request)
        if response.json()["writes"]:
            folder.edit("None yet.", "Count once.")
        return response

    remote.relay = save_meanwhile
    assert folder.export() == {"bug-5": "held"}
    remote.relay = answer
    assert (folder.load(), folder.export()) == ({"bug-5": "updated"}, {"bug-5": "written"})
    assert folder.text() == record(severity="high").replace("None yet.", "Count once.")


def test_a_value_that_was_exported_on_another_machine_and_is_typed_here_is_not_dropped_as_old(remote, tmp_path):
    remote.has_a_machine_for_each_folder = True
    first, second = two_clones(tmp_path)
    first.sync()
    triage(severity="high")
    first.sync()
    triage(severity="low")
    second.bugs.add(severity="high")
    second.sync()
    assert list(BugConflict.objects.values_list("field", "theirs")) == [("severity", "high")]
    assert second.bugs.text() == record(severity="high")


@pytest.fixture
def outside(folder, tmp_path):
    """A folder beside the records, with links to it from among them."""
    (tmp_path / "private").mkdir()
    (tmp_path / "private/notes.md").write_text("Mine")
    (folder.path / "door").symlink_to(tmp_path / "private")
    return tmp_path / "private"


def contents(top):
    return {path: path.read_bytes() for path in top.rglob("*") if path.is_file()}


@pytest.mark.parametrize("as_what", ["name", "renamed"])
@pytest.mark.parametrize(
    "way", ["../private/new.md", "{outside}/new.md", "door/new.md", "door/notes.md", "link.md", ".git/a.md", "run.sh"]
)
def test_no_answer_makes_the_client_write_anything_but_a_record_in_its_folder(remote, folder, outside, way, as_what):
    (folder.path / "link.md").symlink_to(outside / "notes.md")
    write = {"name": "bug-5.md", "renamed": None, "text": "Theirs", "receipt": "r"}
    write[as_what] = way.format(outside=outside)
    asked = [f"{folder.path}/{write[each]}" for each in ("name", as_what)]
    outcome = {"source": write[as_what], "public_id": "bug-5", "result": "written", "notes": [], "changed": []}
    replies = iter([{"questions": {"texts": asked}}, {"writes": [write], "outcomes": [outcome]}])
    remote.relay = lambda request: httpx.Response(200, json=next(replies))
    before = contents(outside.parent)
    try:
        assert folder.export() == {"bug-5": "held"}
    except RefusedError as error:
        assert "does not answer as xceweb does" in str(error)
    assert contents(outside.parent) == before


def test_the_client_tells_nothing_of_files_outside_its_folder(remote, folder, outside):
    paths = [f"{outside}/notes.md", f"{folder.path}/../private/notes.md", f"{folder.path}/door/notes.md"]
    replies = iter([{"questions": {"texts": paths, "present": paths, "listings": [str(outside)]}}, {}])
    told = {}

    def ask(request):
        told.update(json.loads(request.content)["answers"])
        return httpx.Response(200, json=next(replies))

    remote.relay = ask
    folder.export()
    assert [text["data"] for text in told["texts"].values()] == [None, None, None]
    assert (list(told["present"].values()), told["listings"]) == ([False, False, False], {str(outside): []})
