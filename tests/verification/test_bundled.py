"""Each bundled scenario fails on the text of its bug's "before" and passes on that of its "after"."""

from pathlib import Path

import pytest

import scenarios
from scenarios.formatters.commands import parse_command, render
from scenarios.formatters.quirks import quirks_of, stages_for
from scenarios.readers.scenario_file import read_scenario
from scenarios.verification.judge import judge


@pytest.mark.parametrize("prompts", [True, False])
@pytest.mark.parametrize(
    ("bug", "revision", "verdict"),
    [
        ("bug-1590", "before-1590", "failed"),
        ("bug-1590", "after-1590", "passed"),
        ("bug-1590", "before-1800", "passed"),
        ("bug-1593", "before-1590", "failed"),
        ("bug-1593", "before-1593", "failed"),
        ("bug-1593", "after-1593", "passed"),
        ("bug-1593", "before-1800", "passed"),
        ("bug-1800", "after-1593", "not verified"),
        ("bug-1800", "before-1800", "failed"),
        ("bug-1800", "after-1800", "passed"),
        ("bug-1590-logs", "after-1800", "failed"),
        ("bug-1590-logs", "expected", "passed"),
    ],
)
def test_a_bundled_bug_gets_the_verdict_that_its_revision_deserves(bug, revision, verdict, prompts):
    document = read_scenario((Path(scenarios.__file__).parent / "fixtures" / f"{bug}.yaml").read_text())
    lines = []
    for check in document.checks:
        lines += [f"(sim) {check.command}"] if prompts else []
        printed = render(document.cluster, parse_command(check.command), stages_for(quirks_of(revision)))
        lines += [line.text for line in printed]
    result = judge(document, "\n".join([*lines, "(sim) "]))
    assert result.bugs == {bug: verdict}
    if bug == "bug-1590-logs":
        assert result.verdict == "passed"
        assert ("started to pass" in result.checks[0].summary) == (revision == "expected")
