"""Ordering by risk: what goes into the score, and what the list says of it."""

import html
import re
import time

import pytest

from scenarios.bugs.editing import edit_bug, get_bug, mark_seen
from scenarios.bugs.index import mend_index
from scenarios.bugs.models import Bug, FileActivity
from tests.support import git
from tests.support.records import Clone

pytest_plugins = ["tests.support.records", "tests.support.remote_records"]


def risks():
    return dict(Bug.objects.values_list("number", "risk"))


@pytest.fixture
def log(folder):
    fixed = {"status": "fixed", "files": ["src/a.c"]}
    folder.add("bug-1", severity="low", occurrences=500, **fixed)
    folder.add("bug-2", severity="critical", related=["1", "bug-2", "bug-3"], **fixed)
    folder.add("bug-3", severity="high", occurrences=2, status="fixed", files=["src/b.c (in main)"])
    folder.add("bug-4", related=["#3"])
    folder.load()
    return folder


def test_risk_is_the_cost_of_the_severity_times_the_limited_counts(log):
    assert risks() == {1: 1 * (20 + 1), 2: 8 * 1, 3: 4 * (2 + 2), 4: 2 * 1}


def test_the_score_follows_edits_of_the_bug_and_of_others(log, actor):
    edit_bug(get_bug("bug-2"), {"related": "4", "severity": "medium"}, actor)
    assert risks() == {1: 20, 2: 2, 3: 4 * (2 + 1), 4: 2 * (1 + 1)}
    edit_bug(get_bug("bug-4"), {"duplicate_of": "2"}, actor)
    mark_seen(get_bug("bug-4"), actor)
    assert risks()[2] == 2 * 3


def test_an_upgrade_scores_the_bugs_that_were_there(log):
    before = risks()
    Bug.objects.update(risk=0, reference_count=0)
    mend_index()
    assert risks() == before


def test_the_queue_of_unguarded_bugs_says_why_each_ranks_there_and_has_a_facet_for_files(log, client):
    link = re.search(r'href="([^"]*)"[^>]*>Needs a guard<', client.get("/").text)[1]
    page = client.get(html.unescape(link)).text
    assert re.findall(r">(Risk \d.*?)<", page) == [
        "Risk 21: low severity, seen 500 times, named by 1 bug",
        "Risk 16: high severity, seen 2 times, named by 2 bugs",
        "Risk 8: critical severity, seen once",
    ]
    facet = re.search(r'href="([^"]*)" data-swap title="src/a.c">.*?<span>(\d+)<', page)
    narrowed = client.get("/bugs/" + html.unescape(facet[1])).text
    assert (facet[2], re.findall(r">Risk (\d+)", narrowed)) == ("2", ["21", "8"])


@pytest.fixture
def sources(db, tmp_path, monkeypatch):
    """Of its three commits to src/cli/Pager.c, the first is old."""
    clone = Clone.create(tmp_path / "xce")
    clone.bugs.add("bug-1", severity="low", files=["src/cli/Pager.c"])
    clone.bugs.add("bug-2", severity="low", files=["Pager.c (draw)", "src/quiet.c"])
    clone.bugs.add("bug-3", severity="low", files=["src/quiet.c"])
    (clone.path / "src/cli").mkdir(parents=True)
    (clone.path / "src/quiet.c").write_text("")
    for days in (200, 20, 10):
        (clone.path / "src/cli/Pager.c").write_text(str(days))
        monkeypatch.setitem(git._ENVIRONMENT, "GIT_COMMITTER_DATE", f"{int(time.time()) - days * 86400} +0000")
        clone.commit()
    return clone


@pytest.mark.usefixtures("either_way")
def test_an_import_brings_the_recent_changes_of_files(sources, client):
    sources.bugs.load(dry_run=True)
    assert not FileActivity.objects.exists()
    sources.bugs.load()
    assert risks() == {1: 1 + 2, 2: 1 + 2, 3: 1}
    assert "2 changes to its files in 90 days" in client.get("/bugs/?sort=risk").text


def test_a_shallow_clone_leaves_the_figures_alone(sources, tmp_path):
    sources.bugs.load()
    sources.clone(tmp_path / "shallow", "--depth=1").bugs.load()
    assert risks() == {1: 3, 2: 3, 3: 1}
