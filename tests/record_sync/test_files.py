"""Records that move, are copied, or are named by different paths."""

import hashlib
import shutil

import pytest

from scenarios.bugs.editing import edit_bug, get_bug, sections_of
from scenarios.bugs.models import Bug, BugConflict
from scenarios.errors import InputError
from scenarios.record_sync.importing import find_sources, import_sources
from scenarios.record_sync.stored_bugs import digest_of
from scenarios.records.fields import MAX_RECORD_BYTES
from scenarios.text import read_file
from tests.support.records import IMPORTER, Folder, entry, record

pytest_plugins = ["tests.support.records"]


def load(*paths):
    return import_sources(find_sources(paths), IMPORTER).outcomes


def results(*paths):
    return [(each.public_id, each.result) for each in load(*paths)]


def state():
    bug = get_bug("bug-5")
    return bug.status, bug.severity, sections_of(bug)["Fix"]


def clone(folder, name):
    return Folder(shutil.copytree(folder.path, folder.path.with_name(name)))


@pytest.fixture
def fixed(folder, actor):
    folder.add()
    folder.load()
    edit_bug(get_bug("bug-5"), {"status": "fixed", "section:Fix": "Count once."}, actor)
    return folder


def test_a_moved_folder_carries_on(fixed, actor, tmp_path):
    fixed.export()
    edit_bug(get_bug("bug-5"), {"status": "wontfix"}, actor)
    moved = Folder(fixed.path.rename(tmp_path / "moved"))
    moved.edit('"unknown"', '"high"')
    assert moved.load() == {"bug-5": "updated"}
    assert state() == ("wontfix", "high", "Count once.")


@pytest.mark.parametrize("severity", ["unknown", "high"])
def test_without_git_an_old_copy_may_be_a_revert_so_it_undoes_nothing_and_conflicts(fixed, severity):
    old = clone(fixed, "old")
    old.add(severity=severity)
    fixed.export()
    assert old.load() == {"bug-5": "conflicting"}
    assert state() == ("fixed", severity, "Count once.")
    assert dict(BugConflict.objects.values_list("field", "theirs")) == {"status": "open", "section:Fix": "None yet."}


def test_in_one_folder_without_git_a_return_to_an_earlier_text_is_an_edit(fixed):
    fixed.export()
    fixed.add()
    assert fixed.load() == {"bug-5": "updated"}
    assert state() == ("open", "unknown", "None yet.")


@pytest.mark.parametrize("fix", ["None yet.", "Count once."])
@pytest.mark.parametrize("place", ["same", "exported", "cloned"])
def test_a_bug_reopened_in_its_latest_text_is_open_wherever_that_is(fixed, actor, tmp_path, place, fix):
    edit_bug(get_bug("bug-5"), {"section:Fix": fix}, actor)
    folder = Folder(tmp_path / "out") if place == "exported" else fixed
    folder.export()
    folder = clone(folder, "clone") if place == "cloned" else folder
    folder.edit('"fixed"', '"open"')
    assert folder.load() == {"bug-5": "updated"}
    assert state() == ("open", "unknown", fix)


def test_a_file_that_could_stem_from_either_text_conflicts_where_they_differ(fixed):
    fixed.export()
    other = clone(fixed, "other")
    other.edit("Count once.", "None yet.")
    assert other.load() == {"bug-5": "conflicting"}
    assert state() == ("fixed", "unknown", "Count once.")
    assert list(BugConflict.objects.values_list("field", "theirs")) == [("section:Fix", "None yet.")]


def test_a_file_has_one_base_however_its_path_is_given(folder, actor):
    sub = Folder(folder.path / "sub")
    sub.add()
    load(sub.path / "bug-5.md")
    edit_bug(get_bug("bug-5"), {"status": "fixed"}, actor)
    assert (folder.load(), folder.export()) == ({"bug-5": "unchanged"}, {"bug-5": "written"})
    sub.add()
    assert results(sub.path / ".." / "sub" / "bug-5.md") == [("bug-5", "updated")]
    assert (get_bug("bug-5").status, folder.names()) == ("open", ["sub"])


def test_a_file_deleted_from_a_subfolder_is_not_brought_back_above_it(folder):
    sub = Folder(folder.path / "sub")
    sub.add()
    sub.load()
    (sub.path / "bug-5.md").unlink()
    assert (folder.export(), folder.names(), sub.names()) == ({"bug-5": "deleted"}, ["sub"], [])


def test_an_export_to_a_new_folder_keeps_subfolders(folder, tmp_path):
    Folder(folder.path / "sub").add()
    folder.load()
    out = Folder(tmp_path / "bugs-out")
    assert (out.export(), out.text("sub/bug-5.md")) == ({"bug-5": "written"}, record())


@pytest.mark.parametrize("length", [0, 2, 20, record().index("# bug"), record().index("doubles")])
def test_a_file_that_was_cut_short_is_refused(fixed, length):
    fixed.put("bug-5.md", record()[:length])
    assert list(fixed.load().values()) == ["refused"]
    assert (get_bug("bug-5").title, fixed.export()) == ("Slots are counted twice", {"bug-5": "held"})


def test_the_last_section_can_be_deleted(folder):
    folder.add()
    folder.load()
    folder.edit("\n## Fix\nNone yet.\n", "")
    assert (folder.load(), list(sections_of(get_bug("bug-5")))) == ({"bug-5": "updated"}, ["Description"])


def test_a_file_that_cannot_take_an_edit_is_held_as_it_is(folder, actor):
    folder.put("bug-5.md", text := record() + "```\nnever closed\n")
    folder.load()
    edit_bug(get_bug("bug-5"), {"section:References": "None."}, actor)
    assert (folder.export(), folder.text()) == ({"bug-5": "held"}, text)


@pytest.mark.parametrize(("other", "count"), [({"message": "Another"}, 2), ({"fix": "Another"}, 1)])
def test_two_logs_of_one_call_do_not_overwrite_each_other_in_turn(folder, tmp_path, other, count):
    second = Folder(tmp_path / "second")
    folder.log(entry(timestamp="2026-03-01"))
    second.log(entry(timestamp="2026-03-01", **other))
    load(folder.path, second.path)
    assert [result for _, result in results(folder.path, second.path)] == ["unchanged", "unchanged"]
    assert Bug.objects.count() == count


@pytest.mark.parametrize("timestamp", [None, "unknown"])
def test_an_entry_without_a_date_is_known_only_by_its_message(folder, timestamp):
    folder.log(entry(timestamp=timestamp))
    folder.load()
    folder.log(entry(message="Entirely other", timestamp=timestamp))
    assert (folder.load(), get_bug("bug-001").title) == ({"bug-001~2": "created"}, "The pager skips a row")


@pytest.mark.parametrize("size", [2**16 - 1, 2**16, 2**16 + 1, MAX_RECORD_BYTES])
def test_a_file_of_any_size_up_to_the_limit_is_read_whole(tmp_path, size):
    path = tmp_path / "bug-1.md"
    path.write_bytes(data := b"x" * (size - 1) + b"y")
    assert read_file(path, MAX_RECORD_BYTES) == data
    with pytest.raises(InputError, match="larger than the limit"):
        read_file(path, size - 1)


def test_a_files_digest_keeps_the_form_that_1_1_0_stored():
    stored = hashlib.sha256(b'["bug-1", {"status": "open", "title": "Caf\\u00e9"}]').hexdigest()
    assert digest_of("bug-1", {"title": "Café", "status": "open"}) == stored
