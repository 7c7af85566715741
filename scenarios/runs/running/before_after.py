"""A bug's failing run beside its passing one, step against step."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from scenarios.bugs.models import Bug
from scenarios.formatters.comparison import Comparison
from scenarios.formatters.diff import HeadingRow, Row, Span, diff_rows
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.pastes import current_result, project_rules
from scenarios.runs.signoff_texts import after_of, before_of
from scenarios.verification.results import NoVerdict, Result, StepResult, Verdict

_SHOWN_DIFFERING_STEPS = 30


def compare_runs(scenario: Scenario, bug: Bug) -> Comparison | None:
    """Compare a scenario's failing run with its passing one, or until a build passes with what the steps expect.

    The rows end after the first few differing steps. None without a failing run that has steps.
    """
    before = before_of(scenario)
    if before is None or not before[1].steps:
        return None
    failing_run, failing = before
    passing_run = after_of(scenario, bug, failing_run)
    passing, after = None, "expected"
    if passing_run:
        passing, after = current_result(passing_run, scenario), f"build {passing_run.build.name}"
    passing_steps: Sequence[StepResult] = ()
    if passing:
        passing_steps = passing.steps
    prompt = project_rules(scenario).prompt

    rows: list[Row] = []
    differing: list[int] = []
    for old, new in zip_longest(failing.steps, passing_steps):
        before_lines, after_lines = _sides(old, failing, new, passing)
        # What a step that passed both times printed otherwise, such as a masked time, is not what the fix changed.
        both_pass = bool(old and new and old.status is new.status is Verdict.PASSED)
        if len(differing) < _SHOWN_DIFFERING_STEPS:
            heading = [Span(_heading(old or new, prompt))]
            rows += [HeadingRow(heading, heading, changed=False), *_rows(before_lines, after_lines, both_pass)]
        if before_lines != after_lines and not both_pass:
            differing.append((old or new).number)
    if failing.crash and not any(step.status is NoVerdict.CRASHED for step in failing.steps):
        rows.append(Row([Span(f"✗ {failing.crash.summary}", True)], None))

    return Comparison("", f"build {failing_run.build.name}", after, rows, _sentence(failing, differing), is_real=True)


def _heading(step: StepResult, prompt: str) -> str:
    if step.exit_code is not None:
        return f"{step.program}$ {step.command}"
    return (f"{step.program}> " if step.program else prompt) + step.command


def _lines(step: StepResult) -> list[tuple[int, str]]:
    """List a step's output, and after it a command's standard error."""
    return [*step.lines, *step.stderr]


def _sides(
    old: StepResult | None, failing: Result, new: StepResult | None, passing: Result | None
) -> tuple[list[str], list[str]]:
    before = []
    if old:
        before = _printed(old, failing)
    after: list[str] = []
    if new and passing:
        after = _printed(new, passing)
    elif old:
        after = _as_expected(old, failing)
    return before, after


def _rows(before: list[str], after: list[str], both_pass: bool) -> Iterator[Row]:
    for row in diff_rows(before, after):
        if both_pass:
            yield Row(_unmarked(row.before), _unmarked(row.after), changed=False)
        else:
            yield row


def _unmarked(spans: list[Span] | None) -> list[Span] | None:
    if spans is None:
        return None
    return [Span("".join(span.text for span in spans))]


def _printed(step: StepResult, result: Result) -> list[str]:
    lines = [text for _, text in _lines(step)]
    if step.exit_code not in (None, "0"):
        lines.append(f"exit: {step.exit_code}")
    if step.status is NoVerdict.CRASHED and result.crash:
        lines += [f"✗ {result.crash.kind}", *(f"  in {frame.function}" for frame in result.crash.frames[:3])]
    elif step.status in (NoVerdict.NOT_REACHED, NoVerdict.ABSENT):
        lines.append(f"({step.status})")
    return lines


def _as_expected(step: StepResult, result: Result) -> list[str]:
    """What the step printed, with each line that is held against it mended."""
    rows = []
    for check in result.checks_of(step):
        rows += [row for row in check.rows if row.counts]
    mended = {row.line: row for row in rows if row.line}
    missing = [row for row in rows if not row.line and row.expected]
    lines = [row.expected for row in missing if row.after is None and not row.rule]
    for number, text in _lines(step):
        if number not in mended:
            lines.append(text)
        elif mended[number].expected:
            indent = text[: len(text) - len(text.lstrip())]
            lines.append(indent + mended[number].expected.lstrip())
        lines += [row.expected for row in missing if row.after == number and not row.rule]
    if step.exit_code not in (None, "0") and all(row.rule != "exit" for row in rows):
        lines.append(f"exit: {step.exit_code}")
    return lines + [row.expected for row in missing if row.rule]


def _sentence(failing: Result, differing: list[int]) -> str:
    if failing.crash:
        return f"Before the fix, the program failed {failing.crash.summary}."
    if not differing:
        return "Both sides are the same, so these steps cannot tell the bug from its fix yet."
    if len(differing) == 1:
        return f"Step {differing[0]} of {len(failing.steps):,} differs."
    sentence = f"{len(differing):,} of {len(failing.steps):,} steps differ, from step {differing[0]} on."
    if len(differing) > _SHOWN_DIFFERING_STEPS:
        sentence += f" The first {_SHOWN_DIFFERING_STEPS} are shown."
    return sentence
