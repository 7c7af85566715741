"""The home page's charts: each figure is right, and is the count of the search that it leads to."""

from urllib.parse import parse_qs, urlsplit

import pytest

from scenarios.bugs.editing import create_bug
from scenarios.pages.charts.bugs import by_component, over_time
from scenarios.pages.charts.health import main_line_health
from tests.support.history import FAIL, PASS, send_name
from tests.support.releases import EDITOR, Commits, guarded_bug
from tests.support.unit_tests import send_tests

BUGS = [
    ("2026-03-01T00:00:00Z", "fixed", "job queue", ["test_kill"]),
    ("2026-03-31T23:59:59Z", "fixed", "Job Queue", []),
    ("2026-02-28T23:59:59Z", "fixed", 'the "net"', ["test_sort"]),
    ("2026-03-15T12:00:00Z", "in-progress", "job queue", []),
    ("2026-03-15T12:00:00Z", "wontfix", "job queue", []),
    ("2025-04-01T00:00:00Z", "open", "", []),
    ("2025-03-31T12:00:00Z", "fixed", "", []),
]


@pytest.fixture
def bugs(db):
    for timestamp, status, component, tests in BUGS:
        create_bug(EDITOR, title="A bug", timestamp=timestamp, status=status, component=component, tests=tests)
    send_tests("rc1", test_kill="passed", test_sort="passed")


def figures(bars):
    return {bar.name.lower(): [piece.count for piece in bar.pieces] for bar in bars if bar.total}


def test_bugs_are_counted_by_the_month_of_their_report(bugs):
    chart = over_time()
    months = {"april 2025": [0, 0, 1], "february 2026": [1, 0, 0], "march 2026": [1, 1, 1]}
    assert (figures(chart.columns.bars), chart.earlier) == (months, 1)


def test_a_short_history_is_counted_by_the_week(bugs):
    weeks = {"week of 2026-02-23": [1, 0, 0], "week of 2026-03-09": [0, 0, 1], "week of 2026-03-30": [0, 1, 0]}
    assert figures(over_time("job queue").columns.bars) == weeks


def test_components_that_differ_only_in_case_are_one(bugs):
    components = by_component()
    assert (figures(components.bars), components.whole.share) == ({"job queue": [1, 1], 'the "net"': [1, 0]}, 50)


def test_each_bar_leads_to_a_search_that_finds_as_many(bugs, client):
    Commits().test("a", test_kill="failed", test_sort="passed")
    components, months = by_component(), over_time()
    bars = [components.whole, *components.bars, main_line_health().evidence]
    bars += [bar for bar in [*months.columns.bars, *over_time("job queue").columns.bars] if bar.total]
    links = {months.earlier_url: months.earlier}
    for bar in bars:
        links |= {bar.url: bar.total} | {piece.url: piece.count for piece in bar.pieces}
    found = {url: client.get("/api/v1/bugs", parse_qs(urlsplit(url).query)).json()["count"] for url in links}
    assert found == links


def test_health_counts_each_scenario_and_test_once_as_the_gate_does(db, client):
    commits = Commits()
    guarded_bug("test_kill")
    commits.play("a", FAIL)
    commits.test("a", test_kill="passed", test_sort="skipped")
    commits.test("a", {"variant": "asan"}, test_kill="failed")
    commits.play("b", PASS)
    commits.test("b", test_kill="passed")
    commits.test("b", test_kill="failed")
    commits.test("b", {"branch": "topic", "pr": 3}, test_other="failed")
    assert figures(main_line_health().builds.bars) == {"a": [1, 0, 2], "b": [2, 1, 1]}
    assert "The latest, b, has 2 passed, 1 flaky, 1 failed." in " ".join(client.get("/").text.split())


def test_without_commits_health_has_the_builds_in_their_order(db):
    send_name("one", FAIL)
    send_name("two", FAIL)
    send_name("two", PASS)
    assert list(figures(main_line_health().builds.bars).items()) == [("one", [0, 0, 1]), ("two", [1, 0, 0])]


def test_an_empty_installation_is_told_what_to_do(db, client):
    page = client.get("/", {"component": "\0"}).text
    assert ("No build has results yet" in page, "xceweb import_bugs" in page) == (True, True)
