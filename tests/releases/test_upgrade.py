"""An upgrade by itself changes no bug, and gives Gitea nothing to hear."""

import shutil
import sqlite3
from contextlib import closing

from tests.support.site import ROOT, Site


def test_it_changes_no_bugs_state_and_queues_nothing_new(tmp_path):
    def read(query):
        with closing(sqlite3.connect(tmp_path / "data/xceweb.sqlite3")) as database:
            return set(database.execute(query))

    states = "SELECT key, status, verification, evidence FROM scenarios_bug"
    with Site(tmp_path, postgres="") as site:
        shutil.unpack_archive(ROOT / "tests/releases/1.1.0/database.zip", tmp_path / "data")
        with closing(sqlite3.connect(tmp_path / "data/xceweb.sqlite3")) as database, database:
            database.execute("DELETE FROM scenarios_delivery")
            database.execute("DELETE FROM scenarios_outboxentry")
        before = read(states)
        site.ok("init")
        assert (read(states), read("SELECT kind, key FROM scenarios_outboxitem")) == (before, set())
