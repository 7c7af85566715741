"""Changing a step so that it expects what a build printed."""

from dataclasses import replace

from scenarios.cluster import Step
from scenarios.readers.capture.parts import Block, Capture
from scenarios.verification.results import CheckResult, Row
from scenarios.verification.texts import accepted_text, line_with, masker_for


def can_be_updated(check: CheckResult, row: Row) -> bool:
    """Say whether `updated_step` mends a difference of a step's check. A row of `expect` names no rule."""
    key = row.rule or "expect"
    return key in ("expect", "stderr", "exit") and key in check.match.split(", ")


def updated_step(step: Step, block: Block, capture: Capture) -> Step:
    """Return the step with those of `expect`, `stderr` and `exit` that it has fitted to its output."""
    masks = capture.rules.masks
    if step.expect is not None:
        step = replace(step, expect=accepted_text(step, capture.printed(block), masks))
    if block.exit_code is None:
        return step
    if step.stderr is not None:
        step = replace(step, stderr=accepted_text(replace(step, expect=step.stderr), capture.stderr(block), masks))
    if step.exit_code is not None and block.exit_code.isdecimal():
        step = replace(step, exit_code=int(block.exit_code))
    return step


def accepted_step(step: Step, block: Block, capture: Capture) -> Step:
    """Return a step that expects all of its output, and keeps only those of its texts that hold."""
    step = replace(step, expect=step.expect or "")
    if capture.stderr(block):
        step = replace(step, stderr=step.stderr or "")
    if block.exit_code not in (None, "0"):
        step = replace(step, exit_code=0)
    mask = masker_for(step, capture.rules.masks)
    printed = capture.printed(block)
    all_lines = [*printed, *capture.logged(block)]
    logs = [line for each in capture.blocks if each.start <= block.start for line in capture.logged(each)]
    return replace(
        updated_step(step, block, capture),
        contains=tuple(text for text in step.contains if line_with(text, printed, mask)),
        lacks=tuple(text for text in step.lacks if not line_with(text, all_lines, mask, whole_figures=False)),
        logs=tuple(text for text in step.logs if line_with(text, logs, mask)),
    )
