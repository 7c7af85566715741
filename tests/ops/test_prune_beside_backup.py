import psycopg
import pytest

from tests.support.site import Site, wait_until

UNUSED_CAPTURE = """
from scenarios.runs.models.runs import CaptureText
from tests.support.history import PASS, send_name
send_name("a", PASS).delete()
assert CaptureText.objects.exists()
"""


@pytest.mark.slow
def test_on_postgresql_runs_can_be_read_while_a_prune_waits_for_a_backup(tmp_path, postgres_url):
    with Site(tmp_path, postgres_url) as site:
        site.install(empty=True)
        site.python(UNUSED_CAPTURE)
        url = site.env["XCEWEB_DATABASE_URL"]
        with psycopg.connect(url, autocommit=True) as backup, psycopg.connect(url, autocommit=True) as reader:
            backup.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM scenarios_run")
            prune = site.start("prune")
            waiting = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
            wait_until(lambda: reader.execute(waiting).fetchone(), "the prune to wait for the backup")
            reader.execute("SET lock_timeout = '5s'")
            assert reader.execute("SELECT count(*) FROM scenarios_run").fetchone() == (0,)
            backup.execute("COMMIT")
            assert prune.wait(60) == 0
            assert reader.execute("SELECT * FROM pg_indexes WHERE indexname LIKE 'pruning%'").fetchall() == []
