"""Uploads, downloads and plain folders, of whose descent git can tell nothing."""

import pytest

from tests.support.records import (
    Folder,
    conflicts,
    download,
    record,
    triage,
    upload,
    value,
)

pytest_plugins = ["tests.support.records", "tests.support.remote_records"]
pytestmark = pytest.mark.usefixtures("either_way")


def test_an_upload_of_an_earlier_text_conflicts_with_a_later_edit_and_its_file_is_not_overwritten(folder):
    upload(record(status="fixed"))
    triage(status="open")
    folder.export()
    triage(status="in-progress")
    folder.add(status="fixed")
    assert upload(folder.text()).result == "conflicting"
    assert (folder.load(), folder.export()) == ({"bug-5": "conflicting"}, {"bug-5": "held"})
    assert (value("status"), conflicts(), folder.text()) == (
        "in-progress",
        [("status", "fixed")],
        record(status="fixed"),
    )


def test_without_git_a_record_moved_to_done_and_back_as_open_is_open(folder):
    folder.add()
    folder.load()
    done = Folder(folder.path / "done")
    (folder.path / "bug-5.md").rename(done.path / "bug-5.md")
    done.edit('"open"', '"fixed"')
    folder.load()
    (done.path / "bug-5.md").rename(folder.path / "bug-5.md")
    folder.edit('"fixed"', '"open"')
    assert (folder.load(), folder.export()) == ({"bug-5": "updated"}, {"bug-5": "unchanged"})
    assert value("status") == "open"


def test_a_download_that_is_reopened_and_uploaded_reopens_the_bug(db):
    upload(record())
    triage(status="fixed")
    assert upload(download().replace('"fixed"', '"open"')).result == "updated"
    assert (value("status"), conflicts()) == ("open", [])


def test_a_download_that_is_put_back_to_an_earlier_text_is_not_called_unchanged(clone):
    triage(severity="high")
    assert upload(download().replace('"high"', '"unknown"')).result == "conflicting"
    assert (value("severity"), conflicts()) == ("high", [("severity", None)])


@pytest.mark.parametrize("either_way", ["directly"], indirect=True)  # A server cannot look at a file of a client.
def test_an_upload_of_a_synced_file_that_only_its_author_changed_is_no_conflict(clone):
    upload(record())
    triage(severity="high")
    clone.sync()
    clone.bugs.edit('"high"', '"low"')
    assert upload(clone.bugs.text()).result == "updated"
    clone.sync()
    assert (value("severity"), conflicts(), clone.bugs.text()) == ("low", [], record(severity="low"))


def test_an_upload_is_merged_only_where_every_text_that_it_could_stem_from_agrees(clone):
    triage(severity="high")
    clone.sync()
    upload(record(severity="low", component="cli"))
    assert (value("severity"), value("component"), conflicts()) == ("high", "cli", [("severity", "low")])
