"""Which tests run, and what is said about those that do not."""

import os
from collections import Counter

import pytest

# A test that reaches the engine under test in another way says so with `pytest.mark.django_db`.
DATABASE_FIXTURES = {"db", "transactional_db", "live_server", "site"}
# A test with one of these is slow by nature. Any other that is says so with `pytest.mark.slow`.
SLOW_FIXTURES = {"browser", "gitea_server", "live_server", "postgres_url", "site"}


def pytest_addoption(parser):
    parser.addoption(
        "--database-only", action="store_true", help="run only the tests that use a database, as on a second engine"
    )


def uses_a_database(test):
    return bool(DATABASE_FIXTURES.intersection(test.fixturenames) or test.get_closest_marker("django_db"))


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs in `make test-slow`, and not in `make test`")


def pytest_itemcollected(item):
    if SLOW_FIXTURES.intersection(item.fixturenames):
        item.add_marker("slow")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--database-only"):
        config.hook.pytest_deselected(items=[test for test in items if not uses_a_database(test)])
        items[:] = [test for test in items if uses_a_database(test)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped in CI: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip. pytest's own summary has one for each test that a fixture skipped."""
    reasons = Counter()
    for report in terminalreporter.stats.get("skipped", []):
        _path, _line, reason = report.longrepr
        reasons[reason.removeprefix("Skipped: ")] += 1
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"Skipped {count}: {reason}", yellow=True)
