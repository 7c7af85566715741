"""A fifth known bug is one file and its fixtures."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from scenarios.formatters import known_bugs
from scenarios.formatters.known_bugs import Quirk
from scenarios.formatters.quirks import QUIRKS, REVISIONS, register, register_known_bugs
from scenarios.library.models.scenarios import Scenario
from scenarios.ops import setup
from scenarios.readers.scenario_file import read_scenario
from scenarios.verification.judge import diagnose, judge

MANUAL = Path(__file__).parents[2] / "docs" / "reference/rendering.md"
SCENARIO = """\
slug: bug-2000
bugs: [bug-2000]
resources:
  - {name: type, valtype: string}
  - {name: bigmem, valtype: boolean}
  - {name: open, valtype: boolean, flags: [SHARED]}
workers:
  - {name: cn1, values: {type: X86_64, bigmem: true}}
shared: {open: false}
checks:
  - {command: %s, match: %s}
"""
WORKER = "(sim) info worker cn1\nworker cn1:\n  resource type: value=X86_64\n  resource bigmem: value=%s\n(sim) "
POOL = "(sim) info resource open\nresource open:\n  valtype=boolean\n  flags=SHARED\n  value=%s\n(sim) "


@pytest.fixture(autouse=True)
def registry_is_put_back():
    quirks, revisions = dict(QUIRKS), dict(REVISIONS)
    yield
    for registry, entries in ((QUIRKS, quirks), (REVISIONS, revisions)):
        registry.clear()
        registry.update(entries)


@pytest.fixture
def fifth_bug(tmp_path, monkeypatch):
    """The manual's example, as one more module of the package."""
    source = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    (tmp_path / "numeric_booleans.py").write_text(source)
    monkeypatch.setattr(known_bugs, "__path__", [*known_bugs.__path__, str(tmp_path)])
    register_known_bugs()
    yield
    del sys.modules[f"{known_bugs.__name__}.numeric_booleans"]


def judged(command, capture, match="values"):
    return judge(read_scenario(SCENARIO % (command, match)), capture)


def presence(result, name):
    return {quirk.name: quirk.presence for quirk in result.quirks}[name]


def test_its_revision_comes_after_the_others(fifth_bug):
    assert list(REVISIONS)[-3:] == ["after-1800", "before-2000", "expected"]
    assert REVISIONS["before-2000"] == {"numeric-booleans"}


@pytest.mark.parametrize(
    ("command", "capture", "verdict", "seen"),
    [
        ("info worker cn1", WORKER % "1", "failed", "present"),
        ("info worker cn1", WORKER % "true", "passed", "absent"),
        ("info worker cn1", WORKER % "maybe", "failed", "undetermined"),
        ("info resource open", POOL % "0", "failed", "present"),
        ("info resource open", POOL % "false", "passed", "absent"),
    ],
)
def test_a_capture_shows_it_or_clears_it(fifth_bug, command, capture, verdict, seen):
    result = judged(command, capture)
    assert result.bugs == {"bug-2000": verdict}
    assert presence(result, "numeric-booleans") == seen


def test_a_failing_line_names_the_bug(fifth_bug):
    row = next(row for row in judged("info worker cn1", WORKER % "1").checks[0].rows if row.counts)
    assert row.note == "bigmem is printed as it was before the fix: this is bug-2000"
    assert (row.before, row.expected) == ("resource bigmem: value=1", "resource bigmem: value=true")


def test_a_capture_that_could_not_show_it_verifies_nothing(fifth_bug):
    result = judged("info worker cn1", "worker cn1:\n  resource type: value=X86_64\n(sim) ", match="format")
    assert result.bugs == {"bug-2000": "not verified"}
    assert "a value that the bug would print differently" in result.summary


def test_a_correct_build_is_not_accused_of_it(fifth_bug):
    result = diagnose("worker cn1:\n  resource cpus: value=1.000000\n  resource bigmem: value=true\n")
    assert result.verdict == "passed"
    assert presence(result, "numeric-booleans") != "present"


@pytest.mark.django_db
def test_its_fixture_is_installed_with_a_before_and_after(fifth_bug, tmp_path, monkeypatch, client):
    (tmp_path / "bug-2000.yaml").write_text(SCENARIO % ("info worker cn1", "values"))
    monkeypatch.setattr(setup, "FIXTURES", tmp_path)
    setup.install_bundled()
    page = client.get(f"{Scenario.objects.get(slug='bug-2000').get_absolute_url()}compare/").text
    assert "Only in before-2000, booleans are printed as 1 and 0 (bug-2000)." in page


def test_a_line_in_the_log_clears_a_quirk_that_would_hide_it():
    hide_strings = lambda stages: replace(stages, traced=lambda value: value.wire != "svalue")  # noqa: E731
    register(Quirk("silent-strings", "Strings have no trace line", hide_strings, bug="bug-2000"))
    boolean = "resval applied host=cn1 resource=bigmem value=true\n"
    string = "resval applied host=cn1 resource=type value=X86_64\n"
    assert judged("trace all", boolean + string).bugs == {"bug-2000": "passed"}
    assert judged("trace all", boolean).bugs == {"bug-2000": "not verified"}


@pytest.mark.parametrize("before", ["", "never-listed"])
def test_a_quirk_that_is_put_in_the_registry_alone_is_judged(before):
    blank = lambda stages: replace(stages, coerce=lambda value: (("value", "?"),))  # noqa: E731
    QUIRKS["blanked"] = Quirk("blanked", "Values are question marks", blank, bug="bug-2000", before=before)
    assert judged("info worker cn1", WORKER % "?").bugs == {"bug-2000": "failed"}
    assert judged("info worker cn1", WORKER % "true").bugs == {"bug-2000": "passed"}
