"""A scenario's steps: what each printed and logged, and how each command ended, against what the step expects."""

from dataclasses import dataclass, field, replace

from scenarios.cluster import Document, Step
from scenarios.cluster.steps import ANY_LINES
from scenarios.readers.capture.parts import LEAVING, Block, Numbered
from scenarios.readers.session import Session
from scenarios.text import quoted
from scenarios.verification.alignment import Alignment, error_in
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.claims import Claim, bugs_meant
from scenarios.verification.completeness import failed_loading, tool_gave_up
from scenarios.verification.kinds import view
from scenarios.verification.kinds.health import Trouble
from scenarios.verification.lookalikes import LineIndex
from scenarios.verification.masking import Masker
from scenarios.verification.results import Row
from scenarios.verification.scorecard import CUT_SHORT, LineJudgement, Scorecard
from scenarios.verification.texts import UNSURE, Comparison, counted_lines, explained, judge_text, line_with, masker_for

SET_UP = "set-up"
NOT_REACHED = "not reached; mend the crash first"
_MEND = "correct that step"
_MEND_OR_EXPECT = f"{_MEND}, or expect that line with `contains`"
_FAULTS = ("differs from what is expected", "is not expected", "is missing")
_FAULTS_OF_STDERR = ("of standard error differs", "of standard error is not expected", "of standard error is missing")
_MAY_BE_EARLY = "it does not hold yet, and a paste cannot show it being tried again; use `xceweb run`"


@dataclass
class StepClaims:
    """The claims of a scenario's steps.

    `obstacle` says why nothing after some step could be judged; it is empty if all steps took place.
    """

    claims: list[Claim] = field(default_factory=list)
    obstacle: str = ""


def claims_of(
    document: Document, session: Session, alignment: Alignment, trouble: Trouble | None, context: CaptureContext
) -> StepClaims:
    """Judge each step, up to the first that did not take place."""
    found, capture = StepClaims(obstacle=failed_loading(session)), context.capture
    gap = NOT_REACHED if trouble else tool_gave_up(session) or alignment.gap
    awaits_logs = any(step.logs for step in document.steps)
    logs = capture.logged(capture.blocks[0]) if awaits_logs else []
    for number, step in enumerate(document.steps, 1):
        claim = Claim(step.run, _kind(step), bugs_meant(step.bug, document.bugs), step.known_open, step=number)
        claim.by_text = step.judges_text or not step.match
        block = None
        if number <= len(alignment.blocks):
            block = alignment.blocks[number - 1]
            claim.blocks = [block]
            logs += capture.logged(block) if awaits_logs else ()
        else:
            found.obstacle = found.obstacle or gap

        if block is None or found.obstacle:
            claim.scorecard.lacks = found.obstacle
        elif trouble and block.start == trouble.block.start:
            claim.scorecard.lacks = "the program did not get through this step; mend the crash first"
        elif session.reports.tool_failure and not block.whole:
            claim.scorecard.lacks = gap
        elif step.command_keys and block.exit_code is None:
            mend = 'remove it, or give the program `kind = "command"`'
            found.obstacle = f"step {number} has `{step.command_keys[0]}`, which is for a command; {mend}"
            claim = _failed_set_up(document, step, number, found.obstacle)
        elif step.is_judged:
            _gather(claim, step, block, logs, context)
            if step.within and not session.transcript and claim.scorecard.faulted:
                claim.scorecard = Scorecard(lacks=_MAY_BE_EARLY)
            elif _asks_for_no_output(step) and not claim.scorecard.faulted and (error := error_in(block, capture)):
                found.obstacle = f"step {number} did not happen: it printed {quoted(error.strip())}; {_MEND_OR_EXPECT}"
                claim.scorecard = Scorecard(lacks=found.obstacle)
        elif error := error_in(block, capture):
            found.obstacle = f"its set-up did not happen: step {number} printed {quoted(error.strip())}; {_MEND}"
            claim = _failed_set_up(document, step, number, found.obstacle)
        elif not _ended_as_expected(claim, step, block):
            found.obstacle = f"its set-up did not happen: step {number} {claim.scorecard.rows[-1].note}; {_MEND}"
        else:
            _survived(claim.scorecard, block)

        if step.is_judged or step.bug or claim.kind == SET_UP or claim.scorecard.faulted:
            found.claims.append(claim)
    return found


def _asks_for_no_output(step: Step) -> bool:
    """Say whether a step could hold without being carried out, as one with only `lacks` or `...` does."""
    expected = f"{step.expect or ''} {step.stderr or ''}".replace(ANY_LINES, "").strip()
    return not (expected or step.contains or step.logs or step.match or step.exit_code)


def _failed_set_up(document: Document, step: Step, number: int, reason: str) -> Claim:
    return Claim(step.run, SET_UP, list(document.bugs), step=number, by_text=True, scorecard=Scorecard(lacks=reason))


def _kind(step: Step) -> str:
    kinds = {
        "expect": step.expect is not None,
        "contains": step.contains,
        "lacks": step.lacks,
        "logs": step.logs,
        "stderr": step.stderr is not None,
        "exit": step.exit_code is not None,
        step.match: step.match,
    }
    return ", ".join(str(kind) for kind, is_used in kinds.items() if is_used) or "no crash"


def _survived(scorecard: Scorecard, block: Block) -> None:
    if block.whole or block.command in LEAVING:
        scorecard.count("", LineJudgement())
        scorecard.outcome = "the program got through it"
    else:
        scorecard.lacks = CUT_SHORT


def _ended_as_expected(claim: Claim, step: Step, block: Block) -> bool:
    """Judge a command's exit code, or the prompt that ended a REPL's output."""
    code = str(step.exit_code or 0)
    if block.exit_code not in (None, code):
        note = f"exited with code {block.exit_code}, not {code}"
        _hold(claim.scorecard, note, "exit", f"exit: {code}", None, f"exit: {block.exit_code}")
        return False
    if step.prompt and block.prompt not in ("", step.prompt):
        _hold(claim.scorecard, f"did not ask {quoted(step.prompt)}", "prompt", step.prompt, None, "")
        return False
    return True


def _gather(claim: Claim, step: Step, block: Block, logs: Numbered, context: CaptureContext) -> None:
    """Judge a step by each of its keys. `logs` are the run's log lines up to its end."""
    capture, scorecard = context.capture, claim.scorecard
    if _ended_as_expected(claim, step, block) and step.exit_code is not None:
        scorecard.count("", LineJudgement())
    view.gather_step(claim, step, block, context)
    if not (step.judges_text or step.logs or step.command_keys):
        return
    mask = masker_for(step, capture.rules.masks, context.mask_budget)
    printed = capture.whole_lines(block, capture.printed(block))
    if step.expect is not None:
        judge_text(Comparison.of_step(step, printed, mask), block, context, scorecard, _FAULTS, rows=False)
    if step.stderr is not None:
        _judge_stderr(step, mask, block, context, scorecard)
    if step.contains:
        _judge_contains(step, counted_lines(printed, mask), mask, block, context, scorecard)
    if step.lacks:
        _judge_lacks(step, counted_lines([*printed, *capture.logged(block)], mask), mask, block, scorecard)
    _judge_logs(step, logs, mask, block, scorecard)
    if step.expect is None and step.stderr is None and not step.match:
        scorecard.outcome = _texts_outcome(step)


def _judge_stderr(step: Step, mask: Masker, block: Block, context: CaptureContext, scorecard: Scorecard) -> None:
    comparison = Comparison.of_step(replace(step, expect=step.stderr), context.capture.stderr(block), mask)
    first = len(scorecard.rows)
    judge_text(comparison, block, context, scorecard, _FAULTS_OF_STDERR, rows=False)
    for row in scorecard.rows[first:]:
        row.rule = "stderr"


def _judge_contains(
    step: Step, lines: Numbered, mask: Masker, block: Block, context: CaptureContext, scorecard: Scorecard
) -> None:
    index = None
    for text in step.contains:
        if not block.whole:
            scorecard.lacks = CUT_SHORT
        elif line_with(text, lines, mask):
            scorecard.count("", LineJudgement())
        elif not block.sure:
            scorecard.lacks = UNSURE
        else:
            index = index or LineIndex([mask.unmasked(line) for _, line in lines])
            nearest = index.closest(mask.unmasked(text))
            number, line = (None, "") if nearest is None else lines[nearest]
            quirk = explained(text, line, context)
            if quirk:
                name, judgement = quirk
                scorecard.count(name, judgement)
                scorecard.add_row(judgement, name, line=number, texts=("", text, line)).rule = "contains"
            else:
                _hold(scorecard, f"no line has {quoted(text)}", "contains", text, number, line)


def _judge_lacks(step: Step, lines: Numbered, mask: Masker, block: Block, scorecard: Scorecard) -> None:
    for text in step.lacks:
        found = line_with(text, lines, mask, whole_figures=False)
        if not block.sure:
            scorecard.lacks = UNSURE
        elif found:
            _hold(scorecard, f"a line has {quoted(text)}, which none may", "lacks", "", *found).sought = text
        elif not block.whole:
            scorecard.lacks = CUT_SHORT
        elif not lines and step.expect is None:
            scorecard.lacks = 'it printed nothing, so `lacks` has nothing to judge; add `expect: ""` if that is right'
        else:
            scorecard.count("", LineJudgement())


def _judge_logs(step: Step, logs: Numbered, mask: Masker, block: Block, scorecard: Scorecard) -> None:
    for text in step.logs:
        if not block.whole:
            scorecard.lacks = CUT_SHORT
        elif line_with(text, reversed(logs), mask):
            scorecard.count("", LineJudgement())
        elif not block.sure:
            scorecard.lacks = UNSURE
        else:
            _hold(scorecard, f"no log line has {quoted(text)}", "logs", text, None, "")


def _hold(scorecard: Scorecard, note: str, rule: str, expected: str, number: int | None, observed: str) -> Row:
    judgement = LineJudgement(fault=note)
    scorecard.count("", judgement)
    row = scorecard.add_row(judgement, "", line=number, texts=("", expected, observed))
    row.rule = rule
    return row


def _texts_outcome(step: Step) -> str:
    parts = []
    for verb, texts in (("has", step.contains), ("lacks", step.lacks), ("logs", step.logs)):
        if len(texts) == 1:
            parts.append(f"{verb} {quoted(texts[0])}")
        elif texts:
            parts.append(f"{verb} all {len(texts)} texts")
    if step.exit_code is not None:
        parts.append(f"exits with code {step.exit_code}")
    return "it " + ", and ".join(parts)
