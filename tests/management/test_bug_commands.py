import os

from scenarios.bugs.editing import edit_bug, get_bug, values_of
from scenarios.bugs.models import Bug
from tests.support.records import Folder, record
from tests.support.site import wait_until

pytest_plugins = ["tests.support.records"]


def test_the_real_records_export_byte_for_byte(cli, shared, tmp_path):
    paths = sorted((shared / "records").glob("bug-*.md"))
    assert cli("import_bugs", *paths).out == "Import: 3 created, 0 updated, 0 unchanged, 0 conflicting, 0 refused\n"
    assert cli("export_bugs", tmp_path / "out").code == 0
    assert [(tmp_path / "out" / path.name).read_bytes() for path in paths] == [path.read_bytes() for path in paths]


def test_the_awkward_files_give_their_right_results(cli, shared):
    result = cli("import_bugs", shared / "records/awkward")
    assert result.code == 1
    assert "BUG-7.md: line 6" in result.err and "README.md: not a bug record" in result.err
    assert Bug.objects.count() == 7
    assert (get_bug("bug-001").title, len(values_of(get_bug("bug-001"))["files"])) == (
        "Queue listing drops its last row",
        4,
    )
    assert (get_bug("bug-8").status, get_bug("bug-002~2").tags) == ("unknown", ["auto-detected"])


def test_bad_files_are_named_and_do_not_stop_the_others(cli, folder):
    folder.add()
    (folder.path / "latin.json").write_bytes(b'[{"id": "caf\xe9"}]')
    folder.put("half.json", '[{"id": "bug-1"}, 3]')
    folder.put("bug-\x1b[2J.md", "x" * (2**21 + 1))
    result = cli("import_bugs", folder.path)
    assert (result.code, [bug.public_id for bug in Bug.objects.all()]) == (1, ["bug-5"])
    assert "latin.json: line 1: byte 0xe9 at position 12 is not UTF-8" in result.err
    assert "limit of 2 MB" in result.err and "\x1b" not in result.err


def test_a_named_file_that_is_no_record_is_refused_unless_it_is_a_readme(cli, folder):
    folder.put("buglog.txt", '{"bugs": [{"id": "bug-1"}]}')
    folder.put("e.json", '{"entries": []}')
    folder.put("README.md", "# Our bugs\n")
    codes = {name: cli("import_bugs", folder.path / name).code for name in [*folder.names(), "."]}
    assert codes == {"buglog.txt": 1, "e.json": 1, "README.md": 0, ".": 0}
    assert "must end in .json" in cli("import_bugs", folder.path / "buglog.txt", folder.path).err


def test_a_wrong_path_is_a_wrong_call(cli, folder):
    folder.add()
    assert cli("import_bugs", folder.path, folder.path / "nowhere").code == 2
    assert cli("sync_bugs", folder.path / "nowhere").code == cli("export_bugs", folder.path / "bug-5.md").code == 2
    assert "1 created" in cli("import_bugs", folder.path, "--dry-run").out
    assert not Bug.objects.exists()


def test_without_a_path_the_folder_is_the_projects(cli, folder, tmp_path, monkeypatch):
    folder.add()
    monkeypatch.chdir(folder.path)
    commands = ("import_bugs", "export_bugs", "sync_bugs")
    assert all('put bugs = "DIR" in xceweb.toml' in cli(command).err for command in commands)
    (tmp_path / "xceweb.toml").write_text('bugs = "bugs"\n')
    assert "1 created" in cli("import_bugs").out
    assert all("Export: 0 written, 1 unchanged" in cli(command).out for command in commands[1:])


def test_sync_lists_the_files_that_changed_or_conflict(cli, folder, actor):
    for number in (5, 6, 7):
        folder.add(f"bug-{number}")
    folder.load()
    for number in (5, 6):
        edit_bug(get_bug(f"bug-{number}"), {"severity": "high"}, actor)
    folder.edit('"unknown"', '"low"')
    result = cli("sync_bugs", folder.path)
    listed = [(line.split()[0], line.split()[-1]) for line in result.out.splitlines() if ".md" in line]
    assert (result.code, listed) == (1, [("conflicting", "(bug-5)"), ("held", "(bug-5)"), ("written", "(bug-6)")])


def test_kill_9_during_an_import_or_an_export_leaves_whole_data(site, tmp_path):
    site.install()
    folder, out, count = Folder(tmp_path / "in"), Folder(tmp_path / "out"), 1600
    for number in range(count):
        folder.add(f"bug-{number}")
    site.ok("import_bugs", folder.path / "bug-0.md")
    # The import reads this pipe after its first batches, so it is surely under way when it is killed.
    os.mkfifo(pipe := tmp_path / "bug-last.md")
    process = site.start("import_bugs", folder.path, pipe)
    with pipe.open("w"):
        site.kill(process)
    assert "100 created, 0 updated, 1500 unchanged" in site.ok("import_bugs", folder.path)

    process = site.start("export_bugs", out.path)
    wait_until((out.path / "bug-20.md").exists, "the export to begin")
    site.kill(process)
    assert all(path.read_text() == record(path.stem) for path in out.path.glob("*.md"))
    site.ok("sync_bugs", out.path)
    assert out.names() == folder.names()
