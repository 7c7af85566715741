"""kill -9 in the middle of a write. The process kills itself at a chosen step, so that the moment is certain."""

import signal

import pytest

from tests.support.clusters import SAMPLE, large_scenario
from tests.support.site import signed_in

KILL_AT_WRITE = """
import os, signal
from django.db import connection
def kill(execute, sql, *rest):
    if sql.startswith(("INSERT", "REPLACE", "DELETE")) and {table!r} in sql:
        os.kill(os.getpid(), signal.SIGKILL)
    return execute(sql, *rest)
connection.execute_wrappers.append(kill)
"""
KILL_AT_RENAME = """
import itertools, os, signal, sys
renames = itertools.count(1)
sys.addaudithook(lambda event, _: event == "os.rename" and next(renames) == 10 and os.kill(os.getpid(), signal.SIGKILL))
"""


def killed(site, trap, code):
    result = site.run(
        "shell", "--no-imports", "--command", f"from django.core.management import call_command\n{trap}\n{code}"
    )
    assert result.returncode == -signal.SIGKILL, result.stderr


def records(folder, status="open"):
    return {
        folder / f"bug-{n}.md": f'---\nid: "bug-{n}"\nstatus: "{status}"\n---\n\n# bug-{n}: Fault {n}\n'
        for n in range(1, 31)
    }


@pytest.fixture
def folder(site):
    (folder := site.folder / "bugs").mkdir()
    for path, text in records(folder).items():
        path.write_text(text)
    site.install(empty=True)
    return folder


def test_a_killed_scenario_import_leaves_the_earlier_version(site):
    site.install()
    (file := site.folder / "sample.yaml").write_text(SAMPLE)
    site.ok("import_scenario", file)
    before = site.ok("export_scenario", "sample")
    file.write_text(large_scenario("sample", 200))
    trap = KILL_AT_WRITE.format(table="scenarios_scenarioversion")
    killed(site, trap, "call_command('import_scenario', 'sample.yaml')")
    assert site.ok("export_scenario", "sample") == before
    assert "version 2; workers: 200" in site.ok("import_scenario", file)


def test_a_killed_bug_import_leaves_no_half_record(site, folder):
    killed(site, KILL_AT_WRITE.format(table="bug_text"), "call_command('import_bugs', 'bugs')")
    assert "30 created" in site.ok("import_bugs", folder)


def test_a_killed_export_leaves_whole_files_and_the_next_one_finishes(site, folder):
    site.ok("import_bugs", folder)
    site.python(
        "from scenarios.bugs.models import Bug; from scenarios.bugs.editing import edit_bug\n"
        "from scenarios.core.actor import Actor\n"
        "for bug in Bug.objects.all(): edit_bug(bug, {'severity': 'low'}, Actor('editor', 'page'))"
    )
    killed(site, KILL_AT_RENAME, "call_command('export_bugs', 'bugs')")
    edited = 'severity: "low"\n'
    assert {path: path.read_text().replace(edited, "") for path in folder.glob("*.md")} == records(folder)
    assert sum(edited in path.read_text() for path in folder.glob("*.md")) == 9
    site.ok("sync_bugs", folder)
    assert [path.name for path in folder.iterdir() if edited not in path.read_text()] == []
    assert len(list(folder.iterdir())) == 30


def test_a_killed_sign_off_leaves_no_part_of_itself(site):
    site.account()
    trap = KILL_AT_WRITE.format(table="scenarios_bugattachment")
    killed(site, trap, "from tests.support.populate import populate; populate()")
    client = signed_in(site.serve())
    assert client.get("/runs/2/").status_code == 200
    assert "Looks right." not in client.get("/bugs/bug-1800/?timeline=all").text
    assert client.get("/api/v1/bugs/bug-1800").json()["verification"] != "verified"
