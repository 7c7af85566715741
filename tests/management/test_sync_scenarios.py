from dataclasses import replace

import pytest

from scenarios.cluster import Attachment, Document, Step
from scenarios.core.accounts import create_token
from scenarios.core.actor import Actor, Via
from scenarios.git.provenance import Provenance
from scenarios.library.models.scenarios import Scenario
from scenarios.library.saving import amend, create_scenario
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.library.stored_steps import with_contents
from scenarios.readers.scenario_file import read_scenario
from scenarios.runs.running.sent_versions import versions_for
from tests.support.git import Repository

ANN = Actor("ann", Via.PAGE)
TEXT = "# Mine\nslug: s\ntitle: First  # short\nsteps:\n    - run: go\n      contains: [one]\n"


@pytest.fixture
def repository(tmp_path, cli):
    repository = Repository.create(tmp_path / "repository")
    (repository.path / "tests").mkdir()
    (repository.path / "tests/s.yaml").write_text(TEXT)
    repository.commit()
    assert "created" in cli("sync_scenarios", repository.path / "tests").out
    return repository


@pytest.fixture
def file(repository):
    return repository.path / "tests/s.yaml"


@pytest.fixture
def sync(cli, file):
    return lambda *options: cli("sync_scenarios", file.parent, *options)


def edit(**changes):
    amend(get_scenario("s"), lambda document: replace(document, **changes), ANN, "Edited")


def retype(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def stored(slug="s"):
    return with_contents(load_document(get_scenario(slug).current_version()))


def test_edits_on_both_sides_reach_the_other_and_comments_stay(sync, file):
    edit(title="Second")
    retype(file, "one", "two")
    assert sync().code == 0
    assert file.read_text() == TEXT.replace("First", "Second").replace("one", "two")
    assert stored() == read_scenario(file.read_text())
    assert sync().out == "Sync: 1 unchanged\n"


@pytest.mark.parametrize(("side", "title"), [("file", "Typed"), ("xceweb", "Clicked")])
def test_a_conflict_is_shown_and_changes_neither_side_until_one_is_preferred(sync, file, side, title):
    edit(title="Clicked")
    retype(file, "First", "Typed")
    ran = sync()
    assert ran.code == 1
    assert "-title: Typed\n    +title: Clicked" in ran.out
    assert (stored().title, file.read_text()) == ("Clicked", TEXT.replace("First", "Typed"))
    assert sync("--prefer", side).code == 0
    assert (stored().title, file.read_text()) == (title, TEXT.replace("First", title))


def test_what_a_stash_leaves_is_an_old_copy_and_so_is_a_commit_on_top_of_it(sync, file, repository):
    edit(title="Second")
    sync()
    repository.git("stash")
    assert sync().out.startswith("written")
    repository.git("stash")
    retype(file, "one", "two")
    repository.commit()
    sync()
    assert (stored().title, stored().steps[0].contains) == ("Second", ("two",))


def test_a_revert_commit_is_an_edit(sync, file, repository):
    retype(file, "First", "Second")
    repository.commit()
    sync()
    repository.git("revert", "HEAD")
    sync()
    assert (stored().title, file.read_text()) == ("First", TEXT)


def test_a_change_back_in_the_browser_reaches_the_file(sync, file, repository):
    retype(file, "First", "Second")
    repository.commit()
    sync()
    edit(title="First")
    sync()
    assert (stored().title, file.read_text()) == ("First", TEXT)


def test_typing_over_what_was_just_synced_is_an_edit(sync, file):
    edit(title="Second")
    sync()
    retype(file, "Second", "Third")
    assert sync().code == 0
    assert stored().title == "Third"


def test_a_run_of_the_commit_before_a_sync_does_not_undo_it(sync, file, repository):
    retype(file, "First", "Second")
    sync()
    sent = Provenance(commit=repository.git("rev-parse", "HEAD"), branch="main")
    versions_for([read_scenario(TEXT)], sent, ANN)
    assert stored().title == "Second"


def test_a_branch_takes_xcewebs_edits_and_keeps_its_own_to_itself(sync, file, repository):
    repository.git("switch", "-c", "topic")
    retype(file, "one", "two")
    edit(title="Second")
    assert "ahead" in sync().out
    assert stored().steps[0].contains == ("one",)
    assert file.read_text() == TEXT.replace("First", "Second").replace("one", "two")


def test_a_deleted_file_is_named_and_not_written_again(sync, file):
    file.unlink()
    assert sync().out.startswith("missing")
    assert not file.exists()


def test_a_new_file_of_a_scenario_replaces_no_other(sync, file):
    (file.parent / "notes.txt").write_text("mine")
    edit(files=(Attachment.of("notes.txt", b"theirs"),))
    ran = sync()
    assert (ran.code, (file.parent / "notes.txt").read_text(), file.read_text()) == (1, "mine", TEXT)


def test_a_folder_without_git_syncs_with_a_server_files_and_all(
    cli, tmp_path, live_server, transactional_db, account, monkeypatch
):
    monkeypatch.setenv("XCEWEB_TOKEN", create_token(account("editor"), "sync"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "xceweb.toml").write_text('scenarios = "tests"\n')
    (tmp_path / "tests").mkdir()
    create_scenario(Document("s", steps=(Step("go"),), files=(Attachment.of("in/a.cfg", b"1"),)), ANN)
    assert cli("sync_scenarios", "--server", live_server.url).code == 0
    config = tmp_path / "tests/s/in/a.cfg"
    assert config.read_bytes() == b"1"

    config.write_bytes(b"2")
    edit(title="Clicked")
    assert cli("sync_scenarios", "--server", live_server.url).code == 0
    assert stored().files[0].data == b"2"
    assert "title: Clicked" in (tmp_path / "tests/s/s.yaml").read_text()


def test_a_folder_is_imported_without_the_inputs_that_its_scenarios_name(cli, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "s.yaml").write_text(TEXT)
    (tmp_path / "deep/t.yml").write_text("slug: t\nfiles: [input.yaml]\n")
    (tmp_path / "deep/input.yaml").write_text("hosts: 3\n")
    assert cli("import_scenario", tmp_path).code == 0
    assert set(Scenario.objects.values_list("slug", flat=True)) == {"s", "t"}
