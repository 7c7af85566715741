"""Masks for what will be different tomorrow, or on another machine: dates, times, process ids and addresses."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

_CLOCK = r"\d\d:\d\d:\d\d"
_DAY, _MONTH = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)", "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_NAME = "[A-Z][a-z][a-z]"
_LABEL = re.compile(r"(?<![\w.-])([A-Za-z][\w-]{0,40})(=|: *)$")
_PROCESS = re.compile(r"\b(?:(?:\w*_|p)?pid|process)(?:=|:? +)(?=\d+\b)", re.IGNORECASE)
# A scheduler's limits and run times are written like a time of day, and a size can look like a count of seconds.
_NAMES_A_DURATION = re.compile(r"limit|run_?time|wall|elapsed|duration|left|remaining|timeout|cpu|max|min", re.I)
_DURATION_WORD = re.compile(r"\b((?:time_?)?limit|run_?time|wall(?:time)?|elapsed|duration|timeout) +$", re.I)
_MOST_LABELS = 5  # So that a mask stays within its limit of length.
_NAMES_A_MOMENT = re.compile(r"time|now|stamp|since|start|end|submit|finish|epoch|date|^ts$|(^|_)at$", re.I)


def _with_fractions(clock: str) -> list[str]:
    return [rf"{clock}[.,]\d+", clock]


# Longest first, since what one has covered is not offered to the next.
_DATES = [
    *_with_fractions(rf"\d{{4}}-\d\d-\d\d[T ]{_CLOCK}"),
    r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d",
    r"\d{4}-\d\d-\d\d",
    *_with_fractions(rf"\d{{4}}/\d\d/\d\d {_CLOCK}"),
    r"\d{4}/\d\d/\d\d",
    r"\d\d/\d\d/\d{4}",
    rf"{_DAY} {_MONTH} +\d+ {_CLOCK} [A-Z]+ \d{{4}}",
    rf"{_DAY} {_MONTH} +\d+ {_CLOCK} \d{{4}}",
    rf"{_DAY}, \d+ {_MONTH} \d{{4}} {_CLOCK}",
    rf"{_DAY} {_MONTH} +\d+ \d\d:\d\d(?::\d\d)?",
    rf"{_MONTH} +\d+ \d\d:\d\d(?::\d\d)?",
    rf"{_MONTH} +\d+, \d{{4}}",
    rf"\d+ {_MONTH} \d{{4}}",
]
_TIMES = _with_fractions(_CLOCK)
_SECONDS_SINCE_1970 = [r"\d{10}\.\d+", r"\d{10}", r"\d{13}"]
_ADDRESS = "0x[0-9a-f]{9,16}"
_FINDERS = {
    pattern: re.compile(rf"(?<![\w:]){pattern}(?![\d:a-f])" if pattern in _TIMES else rf"\b{pattern}(?![\da-f])")
    for pattern in (*_DATES, *_TIMES, *_SECONDS_SINCE_1970, _ADDRESS)
}
_PROCESS_MARKS = {r"(?<=\w\[)\d+(?=\]: )": re.compile(r"\w\[\d{2,}\]: "), r"^==\d+==": re.compile(r"^==\d+==")}


def masks_for(lines: Iterable[str]) -> tuple[str, ...]:
    """Propose the narrowest masks that cover each date, time, process id and address in these lines."""
    lines = [line for line in lines if re.search(r"\d", line)]
    masks = dict.fromkeys(mask for line in lines for mask in _masks_in(line))
    # A time with no label gets a mask that would hide the durations too.
    labels = dict.fromkeys(label for line in lines for label in _duration_labels(line))
    sparing = "".join(f"(?<!{label})" for label in islice(labels, _MOST_LABELS))
    return tuple(sparing + mask if mask in _TIMES else mask for mask in masks)


def _duration_labels(line: str) -> Iterator[str]:
    """Yield a pattern for what stands before each duration that is written like a time of day."""
    for found in _FINDERS[_CLOCK].finditer(line):
        if label := _duration_label(line[max(found.start() - 60, 0) : found.start()]):
            yield label


def _duration_label(before: str) -> str:
    if (label := _LABEL.search(before)) and _NAMES_A_DURATION.search(label[1]):
        return _pattern_of(label)
    word = _DURATION_WORD.search(before)
    return f"{word[1]} +" if word else ""


def _masks_in(line: str) -> Iterator[str]:
    for found in _PROCESS.finditer(line):
        yield rf"(?<={found[0].rstrip()}{' +' if found[0].endswith(' ') else ''})\d+"
    yield from (mask for mask, finder in _PROCESS_MARKS.items() if finder.search(line))
    for pattern, finder in _FINDERS.items():
        for found in finder.finditer(line):
            before = line[max(found.start() - 60, 0) : found.start()]
            if _is_volatile(pattern, before):
                yield _after(_LABEL.search(before)) + pattern.replace(_DAY, _NAME).replace(_MONTH, _NAME)
        line = finder.sub(lambda found: "#" * len(found[0]), line)


def _is_volatile(pattern: str, before: str) -> bool:
    if pattern in _SECONDS_SINCE_1970:
        label = _LABEL.search(before)
        return bool(label and _NAMES_A_MOMENT.search(label[1])) and not _duration_label(before)
    return pattern not in _TIMES or not _duration_label(before)


def _after(label: re.Match[str] | None) -> str:
    """Tie a mask to its label, so that it hides no other figure of the same shape."""
    return f"(?<={_pattern_of(label)})" if label else ""


def _pattern_of(label: re.Match[str]) -> str:
    return f"{label[1]}=" if label[2] == "=" else f"{label[1]}: *"
