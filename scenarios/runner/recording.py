"""Turning what was typed and printed into steps that will still pass tomorrow."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from scenarios.cluster import Document, Step
from scenarios.readers.capture.steps import as_expect
from scenarios.readers.masks import any_matches
from scenarios.readers.rules import Rules
from scenarios.readers.transcript import CLEAN_EXIT, EndingKind, Exchange, Transcript
from scenarios.readers.volatile import masks_for
from scenarios.runner.proposals import fits, loosened
from scenarios.runner.stage import Stage
from scenarios.text import quoted
from scenarios.verification.judge import judge_play
from scenarios.verification.masking import is_all_masked
from scenarios.verification.texts import Comparison, masker_for

QUESTIONS = ("(y or n) ", "(y or [n]) ", "([y] or n) ", "(y/n) ", "(y/n)? ", "[y/n] ", "[y/N] ", "[Y/n] ")
_MAY_BE_A_CLOCK = re.compile(r"\d\d:\d\d:\d\d|\d{10}")
_REPEAT = 10
_WITHIN_SECONDS = 5.0

Warn = Callable[[str], None]


def _printed(exchange: Exchange, rules: Rules) -> list[str]:
    return [line for line in exchange.lines if not rules.ignores(line)]


def _printed_errors(exchange: Exchange, rules: Rules) -> list[str]:
    return [line for line in exchange.stderr if not rules.ignores(line)]


def _step_of(exchange: Exchange, rules: Rules) -> Step:
    """Make the step that expects just this, less what will be different tomorrow."""
    lines, errors = _printed(exchange, rules), _printed_errors(exchange, rules)
    question = "" if exchange.prompt in rules.prompts else exchange.prompt
    step = Step(exchange.command, as_expect(lines), prompt=question)
    if errors:
        step = replace(step, stderr=as_expect(errors))
    if exchange.ending and exchange.ending != CLEAN_EXIT and exchange.ending.kind is EndingKind.EXITED:
        step = replace(step, exit_code=int(exchange.ending.detail))
    # What the project's masks hide needs no mask of the step's.
    comparison = Comparison.of_step(step, list(enumerate([*lines, *errors])), masker_for(step, rules.masks))
    step = replace(step, masks=masks_for(comparison.got))
    if is_all_masked(Comparison.of_step(step, list(enumerate(lines)), masker_for(step, rules.masks)).got):
        return replace(step, expect=None)  # Nothing would be left to judge.
    return step


def with_recorded_steps(document: Document, transcript: Transcript, rules: Rules, warn: Warn) -> Document:
    """Give a blank scenario a step for each exchange. A step that crashed must only be survived."""
    steps = [_step_of(exchange, rules) for exchange in transcript.typed]
    for number, (step, exchange) in enumerate(zip(steps, transcript.typed, strict=True), 1):
        which = f"Step {number}, {quoted(step.run)},"
        if any(any_matches(rules.errors, line) for line in _printed(exchange, rules)):
            warn(f"{which} printed an error; remove it if it was a slip.")
        if step.exit_code:
            warn(f"{which} exited with code {step.exit_code}, which it now expects.")
        if step.expect is None:
            warn(f"{which} printed only what changes, so its output is not judged.")
        elif step.masks:
            warn(f"{which} printed what will change. Proposed, and written to the file: {_loosening_of(step)}")
    document = replace(document, steps=tuple(steps))

    crash = judge_play(document, transcript, rules).crash
    if crash is None:
        return document
    if crash.kind == "exit code" and transcript.farewell and transcript.ending != CLEAN_EXIT:
        warn(f"The program exited with code {transcript.ending.detail}, which the scenario now expects.")
        return replace(document, exit_code=int(transcript.ending.detail))
    warn(f"The program failed {crash.summary}. The scenario fails until that is mended.")
    if crash.step:
        # What it printed from there on is no guide to a build that works.
        fatal = replace(steps[crash.step - 1].unjudged(), bug="".join(document.bugs))
        steps[crash.step - 1 :] = [fatal, *(step.unjudged() for step in steps[crash.step :])]
    signatures = (crash.signature,) if crash.signature and document.bugs else ()
    return replace(document, steps=tuple(steps), crashes=signatures)


def _loosening_of(step: Step) -> str:
    return f"masks: {', '.join(step.masks)}" if step.masks else "order: any"


def _differences(steps: Sequence[Step], transcript: Transcript, rules: Rules) -> Iterator[int]:
    """Yield the position of each step that a play got through, but with other output."""
    for position, (step, exchange) in enumerate(zip(steps, transcript.typed, strict=False)):
        is_whole = exchange.prompt or (exchange.ending and exchange.ending.kind is EndingKind.EXITED)
        texts = [(step.expect, _printed(exchange, rules)), (step.stderr, _printed_errors(exchange, rules))]
        fitting = [fits(replace(step, expect=text), lines, rules.masks) for text, lines in texts if text is not None]
        if is_whole and not all(fitting):
            yield position


def steadied(document: Document, stage: Stage, warn: Warn, *, has_crashed: bool) -> Document:
    """Play the steps again, and make room for what differs, unless that may be the scenario's bug."""
    rules = stage.launch.rules
    if any(_MAY_BE_A_CLOCK.search(step.expect or "") for step in document.steps):
        time.sleep(1)  # So that a clock which got no mask has moved on.
    transcript = stage.play(document)
    crash = judge_play(document, transcript, rules).crash
    differing = list(_differences(document.steps, transcript, rules))
    if crash and not has_crashed:
        warn(f"The second time, the program failed {crash.summary}.")
    for position in differing:
        warn(f"Step {position + 1}, {quoted(document.steps[position].run)}, printed something else the second time.")

    if bool(crash) != has_crashed or (differing and document.bugs):
        warn(f"That may be the bug, so the steps stay strict, and `repeat: {_REPEAT}` plays them {_REPEAT} times.")
        return replace(document, repeat=_REPEAT)
    if differing and document.services:
        document, transcript = _with_waits(document, differing, stage, warn)
    steps = list(document.steps)
    for position in _differences(document.steps, transcript, rules):
        looser = _loosened(steps[position], transcript.typed[position], rules)
        if looser is None:
            warn(f"In step {position + 1}, put `...` for the lines that change, or use `contains`.")
        else:
            steps[position] = looser
            warn(f"Proposed for step {position + 1}, and written to the file: {_loosening_of(looser)}")
    return replace(document, steps=tuple(steps))


def _with_waits(document: Document, differing: list[int], stage: Stage, warn: Warn) -> tuple[Document, Transcript]:
    """Give `within` to the steps that only needed to wait for a service, as a person at the keyboard did."""
    waiting = [
        replace(step, within=_WITHIN_SECONDS) if position in differing else step
        for position, step in enumerate(document.steps)
    ]
    transcript = stage.play(replace(document, steps=tuple(waiting)))
    still_differing = set(_differences(waiting, transcript, stage.launch.rules))
    for position in differing:
        if position in still_differing:
            waiting[position] = document.steps[position]
        else:
            warn(f"Proposed for step {position + 1}, and written to the file: within: {_WITHIN_SECONDS:g}")
    return replace(document, steps=tuple(waiting)), transcript


def _loosened(step: Step, exchange: Exchange, rules: Rules) -> Step | None:
    """Loosen a step until both of the exchange's outputs fit it. None if nothing simple does."""
    for text, lines in ((step.expect, _printed(exchange, rules)), (step.stderr, _printed_errors(exchange, rules))):
        if text is None or fits(replace(step, expect=text), lines, rules.masks):
            continue
        looser = loosened(replace(step, expect=text), lines, rules.masks)
        if looser is None:
            return None
        step = replace(step, masks=looser.masks, order=looser.order)
    return step
