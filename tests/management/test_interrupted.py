"""Backups, restores and large imports that do not reach their end. The process stops itself, at a chosen statement."""

import signal

import psutil
import pytest
from django.db import connection

from scenarios.bugs.search import index
from scenarios.bugs.search.results import Search
from tests.support.clusters import large_scenario
from tests.support.site import ROOT, Site, wait_until

OLD_BACKUP = ROOT / "tests" / "releases" / "1.0.0" / "backup.zip"
AT_STATEMENT = """
import os, signal
from django.core.management import call_command
from django.db import connection
def trap(execute, sql, *rest):
    if {words!r} in sql:
        {action}
    return execute(sql, *rest)
connection.execute_wrappers.append(trap)
call_command(*{arguments!r})
"""
KILL = "os.kill(os.getpid(), signal.SIGKILL)"
SEARCH = "from scenarios.bugs.search.results import Search; print(*Search('队列').page(0, 9))"


def trapped(words, action, *arguments):
    code = AT_STATEMENT.format(words=words, action=action, arguments=list(map(str, arguments)))
    return "shell", "--no-imports", "--command", code


def test_a_restore_that_is_killed_while_indexing_can_be_run_again(site):
    site.install(empty=True)
    # PostgreSQL's rows go in by COPY, which no trap sees, straight after their old ones are deleted.
    indexing = "DELETE FROM bug_text WHERE" if connection.vendor == "postgresql" else "INTO bug_text"
    assert site.run(*trapped(indexing, KILL, "restore", OLD_BACKUP)).returncode == -signal.SIGKILL
    site.ok("restore", OLD_BACKUP)
    assert site.python(SEARCH) == "bug-1800\n"


@pytest.mark.slow
def test_a_restore_that_fills_the_disk_while_indexing_can_be_run_again(tmp_path):
    # SQLite reports a full disk once the file may not grow, and the filler uses up the pages that are free in it.
    fill = (
        "connection.connection.execute('PRAGMA max_page_count = 1'); "
        "return execute('INSERT INTO bug_text (body) VALUES (hex(zeroblob(2000000)))', None, False, rest[-1])"
    )
    with Site(tmp_path, postgres="") as site:
        result = site.run(*trapped("INTO bug_text", fill, "restore", OLD_BACKUP))
        assert (result.returncode, "disk is full" in result.stderr) == (2, True), result.stderr
        site.ok("restore", OLD_BACKUP)
        assert site.python(SEARCH) == "bug-1800\n"


def test_init_mends_a_missing_search_index(cli, bundled):
    index.clear()
    assert "Added 4 bugs to the search index" in cli("init").out
    assert "bug-1800" in [bug.public_id for bug in Search("raw byte counts").page(0, 9)]
    assert "up to date" in cli("init").out


def test_a_backup_clears_what_a_killed_one_left_but_not_what_a_running_one_needs(site):
    def hidden():
        return set(site.folder.glob(".xceweb-*"))

    site.install(empty=True)
    pause = "connection.execute_wrappers.pop(); os.kill(os.getpid(), signal.SIGSTOP)"
    running = site.start(*trapped('FROM "scenarios_bug"', pause, "backup", "running.zip"))
    wait_until(lambda: psutil.Process(running.pid).status() == psutil.STATUS_STOPPED, "the backup to pause")
    in_use = hidden()
    site.run(*trapped('FROM "scenarios_bug"', KILL, "backup", "killed.zip"))
    assert len(hidden() - in_use) == 1

    site.ok("backup", "next.zip")
    assert hidden() == in_use
    running.send_signal(signal.SIGCONT)
    assert (running.wait(60), hidden()) == (0, set())


def test_a_large_import_that_is_killed_is_absent(site):
    (site.folder / "large.yaml").write_text(large_scenario("bug-1800", 300))
    state = (
        "from scenarios.library.listings import current_versions, find_workers\n"
        "print([(each.scenario.slug, each.number, find_workers(each).count()) for each in current_versions()])"
    )
    site.install()
    before = site.python(state)
    killed = site.run(*trapped('INTO "scenarios_scenarioversion"', KILL, "import_scenario", "large.yaml"))
    assert killed.returncode == -signal.SIGKILL
    assert site.python(state) == before
    assert "workers: 300" in site.ok("import_scenario", "large.yaml")
