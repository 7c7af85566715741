"""The short cuts give what the ORM gives."""

from datetime import UTC, datetime

from scenarios.bugs.models import Bug
from scenarios.core.models.quick import columns_of, fetch, instance, select
from tests.support.records import record, upload


def test_a_row_becomes_an_instance_with_typed_values(db):
    upload(record(legacy=True))
    [row] = fetch(f"SELECT {columns_of(Bug, 'bug')}, 'more' FROM scenarios_bug bug", [])
    for bug in (instance(Bug, row), *select(Bug, "WHERE public_id = %s", ["bug-5"])):
        assert bug.reported == datetime(2026, 2, 1, 9, tzinfo=UTC)
        assert bug.legacy is True
        assert bug.gitea_issue is None
