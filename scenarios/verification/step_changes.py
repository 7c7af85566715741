"""Changing what a step expects, by pointing at what a build printed."""

import re
from dataclasses import replace

from scenarios.cluster import Step
from scenarios.cluster.steps import ANY_LINES
from scenarios.errors import InputError
from scenarios.readers.masks import read_pattern
from scenarios.readers.steps import read_sought_text

_FIGURES = re.compile(r"[\d\W_]*\d[\d\W_]*")


def requiring(step: Step, text: str) -> Step:
    text = _sought(step, text)
    return replace(step, contains=_with(step.contains, text), lacks=_without(step.lacks, text))


def forbidding(step: Step, text: str) -> Step:
    """Forbid the text. A line of `expect` that has it becomes `...`, since the fixed build may print another there."""
    text = _sought(step, text)
    expect = step.expect
    if expect:
        words = " ".join(text.split())
        lines = expect.splitlines(keepends=True)
        expect = "".join(f"{ANY_LINES}\n" if words in " ".join(line.split()) else line for line in lines)
    return replace(step, expect=expect, contains=_without(step.contains, text), lacks=_with(step.lacks, text))


def masking(step: Step, text: str, line: str) -> Step:
    return replace(step, masks=_with(step.masks, read_pattern(mask_for_selection(text, line))))


def dropping(step: Step, key: str, text: str) -> Step:
    """Return a step without one text of its `contains`, `lacks`, `logs` or `masks`."""
    if key not in ("contains", "lacks", "logs", "masks"):
        raise InputError("only a required text, a forbidden text or a mask can be dropped")
    return replace(step, **{key: _without(getattr(step, key), text)})  # type: ignore[arg-type]


def mask_for_selection(text: str, line: str) -> str:
    """Make a pattern for whatever may stand where the text stands in the line, and for little else."""
    text = " ".join(text.split())
    if not text:
        raise InputError("select the text to mask, or type it")
    before, found, _ = " ".join(line.split()).partition(text)
    # The label before it keeps a mask for one id from hiding every number.
    label = re.search(r"[^\W\d]+[=:#]? ?$", before)
    if found and label:
        if _FIGURES.fullmatch(text):
            return _general(label[0]) + _general(text)
        return _general(label[0]) + " ".join([r"\S+"] * len(text.split()))
    key, _, value = text.partition("=")
    if value and " " not in text and not _FIGURES.fullmatch(text):
        return rf"{_general(key)}=\S+"
    return _general(text)


def _general(text: str) -> str:
    """Make a pattern that matches the text itself, with any other numbers in it."""
    escaped = re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
    return re.sub(r"\d+", r"\\d+", escaped)


def _sought(step: Step, text: str) -> str:
    if not text.strip():
        raise InputError("click a line first, or type the text")
    if step.spacing == "exact":
        return read_sought_text(text.rstrip())
    return read_sought_text(" ".join(text.split()))


def _with(texts: tuple[str, ...], text: str) -> tuple[str, ...]:
    if text in texts:
        return texts
    return (*texts, text)


def _without(texts: tuple[str, ...], text: str) -> tuple[str, ...]:
    return tuple(each for each in texts if each != text)
