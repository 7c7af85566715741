"""Make a scenario of a capture."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from scenarios.cluster import (
    Check,
    Definition,
    Document,
    Match,
    Step,
    Units,
)
from scenarios.errors import InputError
from scenarios.formatters.commands import View
from scenarios.readers.capture.cluster import Question, read_cluster
from scenarios.readers.capture.figures import units_of
from scenarios.readers.capture.parts import LEAVING, Block, Capture, same_command
from scenarios.readers.capture.steps import Typed, is_sequence, proposed_masks, read_typing, text_step, typed_commands
from scenarios.readers.crashes import CrashReport
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.scalars import read_name
from scenarios.text import MEGABYTE, printable, quoted

_FACT = re.compile(r"resource \S{1,300}:\s{1,200}(?:value|total|desc)=|resval applied host=")
_SCENARIO_FILE = re.compile(r"""^(?:["']?(?:slug|resources)["']?:|\{)""", re.MULTILINE)
_WORKER_CHECKS = 10
_MAY_BE_CUT = "No prompt follows the last output, so what may be cut is not expected. Copy the next prompt too."


@dataclass
class Draft:
    """A scenario drafted from a capture.

    `guesses` are by resource name; those under the empty name are about the capture as a whole. `steps` are the
    capture's commands, and `printed` what each gave. Where they only look at things, each once, their order is of no
    account, and `document` has them as checks.
    """

    document: Document
    guesses: dict[str, list[str]] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)
    steps: tuple[Step, ...] = ()
    printed: tuple[str, ...] = ()

    def with_steps(self, steps: Sequence[Step]) -> Document:
        """Return the drafted scenario with these steps.

        Views that are judged by their values alone stay checks, which any layout and order can pass.
        """
        if self.document.steps or not all(step.match and not step.judges_text for step in steps):
            return replace(self.document, steps=tuple(steps), checks=())
        checks = [Check(same_command(step.run), step.match, step.units) for step in steps if step.match]
        return replace(self.document, checks=tuple(checks))


def looks_like_capture(text: str, rules: Rules = USUAL_RULES) -> bool:
    """Whether a prompt or a value line comes before anything that marks a scenario file."""
    start = text[:MEGABYTE].lstrip("\ufeff")
    first_clue = len(start.partition(rules.prompt.strip())[0])
    fact = _FACT.search(start)
    if fact:
        first_clue = min(first_clue, fact.start())
    is_file = _SCENARIO_FILE.search(start, 0, first_clue) or re.search(r"(?m)^slug:", start)
    return first_clue < len(start) and not is_file


def read_capture_scenario(
    text: str, source: str, slug: str, commands: Sequence[str] = (), rules: Rules = USUAL_RULES
) -> tuple[Document, list[str]]:
    draft = draft_scenario(text, source, slug, commands=commands, rules=rules)
    document = draft.document
    if draft.steps:
        document = draft.with_steps(draft.steps)
    return document, _notes(draft)


def _notes(draft: Draft) -> list[str]:
    notes = []
    for name, guesses in draft.guesses.items():
        if name:
            notes += [f"{name}: {guess}" for guess in guesses]
        else:
            notes += guesses
    # One note for a resource, however many workers were asked about.
    for name, reason in dict.fromkeys((question.name, question.reason) for question in draft.questions):
        notes.append(f"{name}: {reason}, so it was left out; give it in the editor")
    return notes


def _commands(block: Block) -> Iterator[str]:
    """The command of a block, or what it must have been."""
    if block.view and (block.readings or block.entries):
        yield block.command
    elif block.readings:
        yield "info worker all"
    if not block.command:
        yield from (f"{View.RESOURCE} {entry.name}" for entry in block.entries[:20])


def other_blocks(capture: Capture) -> dict[str, Block]:
    """Return the commands that only a baseline can judge, each with the last whole output that it had."""
    blocks = {}
    for block in capture.blocks:
        if block.command in ("", *LEAVING) or not block.command.isprintable():
            continue
        if block.whole and not block.view and not block.readings and capture.output(block):
            blocks[block.command] = block
    return blocks


def baseline_of(capture: Capture, block: Block) -> str:
    return "".join(printable(line, keep="\t") + "\n" for _, line in capture.output(block))


def _modes(capture: Capture) -> dict[int, Units]:
    """Return the units mode of each block, by its start.

    One that does not tell is in the mode of the first that does.
    """
    views = [block for block in capture.blocks if block.readings or block.entries]
    modes = {block.start: units_of([*block.readings, *block.entries]) for block in views}
    usual = next(filter(None, modes.values()), Units.BOTH)
    return {start: mode or usual for start, mode in modes.items()}


def _steps(capture: Capture, typed: Sequence[Typed], match: Match) -> tuple[Step, ...]:
    """Make steps of commands that only look.

    Very many views, or those of commands that the capture lacks, are left to checks.
    """
    modes = _modes(capture)
    if any(block.start in modes and not block.command for block in capture.blocks):
        return ()
    # A pipe's outputs are known only by their places, which checks would not keep.
    is_echoed = all(each.block.typed for each in typed)
    if len(modes) > _WORKER_CHECKS and is_echoed:
        return ()
    steps = []
    for each in typed:
        if each.block.view and each.block.start in modes:
            steps.append(Step(each.command, match=match, units=modes[each.block.start]))
        else:
            steps.append(text_step(each))
    if not any(step.is_judged for step in steps):
        return ()
    return tuple(steps)


def _checks(capture: Capture, match: Match) -> tuple[Check, ...]:
    modes = _modes(capture)
    checks = []
    for block in capture.blocks:
        for command in _commands(block):
            checks.append(Check(read_name(command), match, modes[block.start]))
    of_workers = {check for check in checks if check.command.startswith(View.WORKER)}
    if len(of_workers) > _WORKER_CHECKS:
        # One check of all workers stands for them; its repeats are dropped below.
        for position, check in enumerate(checks):
            if check in of_workers:
                checks[position] = replace(check, command="info worker all")
    if capture.traces and not checks:
        checks.append(Check("trace all", match))
    baselines = {name: baseline_of(capture, block) for name, block in other_blocks(capture).items()}
    checks += [Check(name, baseline=text, masks=proposed_masks(text)) for name, text in baselines.items()]
    return tuple(dict.fromkeys(checks))


def draft_scenario(
    text: str,
    source: str,
    slug: str,
    corrected: Mapping[str, Definition] | None = None,
    *,
    commands: Sequence[str] = (),
    rules: Rules = USUAL_RULES,
) -> Draft:
    """Draft a scenario from a capture.

    `corrected` definitions take the place of those that the capture suggests. `commands` were sent down a pipe.
    """
    capture, crash = read_typing(text, source, commands, rules)
    may_be_cut = _drop_what_may_be_cut(capture)
    try:
        draft = _draft(capture, crash, slug, corrected or {})
    except InputError as error:
        raise InputError(error.reason, source=source) from None
    if draft.steps and draft.with_steps(draft.steps).steps and capture.starts_again(draft.steps[0].run):
        raise InputError("it holds more than one session; give just one, up to its `quit`", source=source)
    if may_be_cut and not crash:
        draft.guesses.setdefault("", []).append(_MAY_BE_CUT)
    return draft


def _drop_what_may_be_cut(capture: Capture) -> bool:
    """Drop a definition that the capture ends in, and say whether any output is left out for want of a prompt."""
    last = capture.blocks[-1]
    if last.entries:
        last.entries.pop()
        return True
    is_text = last.command not in ("", *LEAVING) and not last.readings and bool(capture.output(last))
    return is_text or (capture.cut_short and bool(last.readings))


def _draft(capture: Capture, crash: CrashReport | None, slug: str, corrected: Mapping[str, Definition]) -> Draft:
    read = read_cluster(capture, corrected)
    still = Document(slug, slug, cluster=read.cluster)
    typed = typed_commands(capture)
    printed = tuple(each.printed for each in typed)
    if crash and typed:
        steps = tuple(Step(each.command) for each in typed)
        document = replace(still, steps=steps)
        if crash.signature:
            document = replace(document, crashes=(crash.signature,))
        note = f"The program crashed ({printable(crash.signature or crash.kind)}), so this is a crash test."
        return Draft(document, {"": [note]}, [], steps, printed)
    if is_sequence(typed) and any(each.block.whole for each in typed):
        # Its cluster is only the last that was seen, so every look is judged by its own text.
        steps = tuple(map(text_step, typed))
        return Draft(replace(still, steps=steps), {}, [], steps, printed)

    match = Match.FORMAT
    if read.is_exact:
        match = Match.VALUES
    steps, checks = _steps(capture, typed, match), _checks(capture, match)
    if checks:
        document = replace(still, checks=checks)
    elif steps:
        document = replace(still, steps=steps)
    else:
        raise InputError(
            f"there is nothing to make a scenario of; paste {quoted(capture.rules.prompt.strip())} commands "
            "with their output and the prompt after it"
        )
    if not steps:
        return Draft(document, read.guesses, read.questions)
    return Draft(document, read.guesses, read.questions, steps, printed)
