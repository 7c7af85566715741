"""How a checkout is read, also one that is shallow, damaged or unreadable."""

import subprocess

import pytest

from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import BugFile
from scenarios.record_sync import unchanged
from tests.support.records import (
    Clone,
    conflicts,
    notes,
    record,
    triage,
    value,
)

pytest_plugins = ["tests.support.records", "tests.support.remote_records"]
pytestmark = pytest.mark.usefixtures("either_way")


def test_a_checkout_that_keeps_no_reflog_still_tells_a_revert_from_an_old_copy(clone, tmp_path):
    other = clone.clone(tmp_path / "other", "--config", "core.logAllRefUpdates=false")
    triage(severity="high")
    other.sync()
    other.commit()
    other.git("revert", "HEAD")
    other.sync()
    other.git("checkout", "HEAD~")
    other.sync()
    assert (value("severity"), conflicts()) == (None, [])


def test_a_damaged_history_stops_the_import_with_gits_reason(clone, cli):
    clone.bugs.add(severity="high")
    tree = clone.git("rev-parse", f"{clone.commit()}:bugs")
    (clone.path / ".git/objects" / tree[:2] / tree[2:]).unlink()
    result = cli("sync_bugs", clone.bugs.path)
    assert (result.code, value("severity")) == (1, None)
    assert "git could not read the history" in result.err


def test_a_shallow_clone_cannot_be_placed_so_a_return_to_an_earlier_value_conflicts(clone, tmp_path):
    triage(severity="high")
    clone.sync()
    clone.commit()
    clone.bugs.add(component="cli")
    clone.commit()
    clone.clone(tmp_path / "shallow", "--depth=1").sync()
    assert (value("severity"), value("component"), conflicts()) == ("high", "cli", [("severity", None)])


def test_a_checkout_that_git_cannot_read_is_named_and_undoes_nothing(clone, monkeypatch):
    triage(severity="high")
    clone.sync()
    clone.git("stash")
    monkeypatch.setenv("PATH", "")
    assert any("git cannot be asked" in note for note in notes(clone.sync()))
    assert (value("severity"), conflicts()) == ("high", [("severity", None)])


def test_a_checkout_with_windows_line_ends_is_placed_like_any_other(clone, tmp_path):
    windows = clone.clone(tmp_path / "windows", "--config", "core.autocrlf=true")
    triage(severity="high")
    windows.sync()
    assert windows.bugs.text() == record(severity="high").replace("\n", "\r\n")
    windows.commit()
    windows.git("revert", "HEAD")
    windows.sync()
    assert (value("severity"), conflicts()) == (None, [])


def test_a_file_that_no_commit_touches_is_noted_anew_once_it_lags_and_old_copies_are_still_known(clone, monkeypatch):
    monkeypatch.setattr(unchanged, "_MOST_COMMITS_BEHIND", 1)
    earlier = clone.git("rev-parse", "HEAD")
    clone.commit()
    head = clone.commit()
    clone.sync()
    assert BugFile.objects.get().commit == head
    clone.bugs.add(severity="high")
    clone.commit()
    clone.sync()
    clone.git("checkout", earlier)
    clone.sync()
    assert (value("severity"), conflicts()) == ("high", [])


def test_git_is_only_read_and_is_asked_as_often_for_thirty_files_as_for_three(db, tmp_path, monkeypatch):
    started = []
    start = subprocess.Popen.__init__

    def counted(process, command, **options):
        started.append(command)
        start(process, command, **options)

    def questions(numbers):
        clone = Clone.create(tmp_path / str(numbers.start))
        for severity in ("low", "medium", "high"):
            for number in numbers:
                clone.bugs.add(f"bug-{number}", severity=severity)
            clone.commit()
            inside = {path: path.stat().st_mtime_ns for path in (clone.path / ".git").rglob("*")}
            started.clear()
            with monkeypatch.context() as patch:
                patch.setattr(subprocess.Popen, "__init__", counted)
                clone.bugs.load()
            assert {path: path.stat().st_mtime_ns for path in (clone.path / ".git").rglob("*")} == inside
        assert get_bug(f"bug-{numbers.start}").severity == "high"
        return len([command for command in started if command[2] == clone.path])

    assert 0 < questions(range(1, 4)) == questions(range(100, 130))
