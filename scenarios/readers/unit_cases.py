"""A unit test's result, as any reader gives it."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from scenarios.errors import InputError
from scenarios.readers.redaction import redact

MAX_CASES = 100_000
MAX_NAME = 250
MAX_TEXT = 8000

# XML cannot hold an escape character, so each tool spells it out in a way of its own.
_COLOUR = re.compile(r"(?:\x1b|\\x1b|#x1B|\[NON-XML-CHAR-0x1B\]|\ufffd)\[[0-9;]{0,20}m")
# An environment as meson's logs, Python's os.environ and the `env` program print it. A lone `SLOTS=4` is the test's.
_ENVIRONMENT = re.compile(r"(Inherited environment: |environ\(|^>>> (?=[A-Z_]+=)).+", re.M)
_ASSIGNMENTS = re.compile(r"(?:^\w+=.*\n?){3,}", re.M)
_VARIABLE = re.compile(r"^[A-Z_][A-Z0-9_]*=", re.M)
_LEFT_OUT = "[the environment is left out]\n"


class State(StrEnum):
    """The outcome of one unit test, listed with the worst first.

    An error, such as a time-out, is a failure that proves nothing. No file says `gone`.
    """

    FAILED = "failed"
    ERROR = "error"
    FLAKY = "flaky"
    GONE = "gone"
    SKIPPED = "skipped"
    PASSED = "passed"

    @property
    def is_failure(self) -> bool:
        return self in (State.FAILED, State.ERROR)


WORST_FIRST = tuple(State)


@dataclass
class Case:
    """One unit test's result in a report.

    `group` is its program, module, class or package. `text` says why it did not pass. A failure `is_explained` if it
    only repeats that of a case within it. `suites` are meson's, and are not kept.
    """

    group: str
    name: str
    state: State
    text: str = ""
    is_explained: bool = False
    suites: str = ""


def worst(states: Iterable[State]) -> State:
    return min(states, key=WORST_FIRST.index)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text.strip("\n").rstrip() for text in texts if text.strip())


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text)


def merged(cases: Iterable[Case], secrets: Sequence[str] = ()) -> list[Case]:
    """Keep each test once, with its worst result, within the limits and without the `secrets`."""
    by_name: dict[tuple[str, str], Case] = {}
    for given in cases:
        case = Case(_short_name(given.group), _short_name(given.name), given.state)
        if given.state is not State.PASSED:
            case.text, case.is_explained = _short_text(given.text, secrets), given.is_explained
        known = by_name.setdefault((case.group, case.name), case)
        if _weight(case) < _weight(known):
            by_name[case.group, case.name] = case
        if len(by_name) > MAX_CASES:
            raise InputError(f"there are more tests than the limit of {MAX_CASES:,}")
    return list(by_name.values())


def _weight(case: Case) -> tuple[bool, bool, int]:
    """Return the key that sorts the worst case first. A failure that is explained must not hide one that is not."""
    return not case.state.is_failure, case.is_explained, WORST_FIRST.index(case.state)


def _short_name(name: str) -> str:
    """Shorten a long name, and keep it distinct with a digest.

    Parameters can be of any length, and two long names may differ only at their ends.
    """
    name = " ".join(name.split())
    if len(name) <= MAX_NAME:
        return name
    short = f"{name[: MAX_NAME - 10]}…{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    if "[" in name:
        short += "]"
    return short


def _short_text(text: str, secrets: Sequence[str]) -> str:
    """Keep a text's start and its end, without secrets or a printed environment."""
    if len(text) > 4 * MAX_TEXT:  # Cut before it is searched, since one long output may serve a thousand functions.
        end = text[-2 * MAX_TEXT :].partition("\n")[2]
        text = f"{text[: 2 * MAX_TEXT]}\n{end}"
    text = _ENVIRONMENT.sub(rf"\1{_LEFT_OUT}", without_colours(text))
    text = _ASSIGNMENTS.sub(_unless_an_environment, text)
    text = redact(text, secrets).strip("\n").rstrip()
    if len(text) <= MAX_TEXT:
        return text
    half = MAX_TEXT // 2 - 20
    return f"{text[:half]}\n[… the middle is left out …]\n{text[-half:]}"


def _unless_an_environment(lines: re.Match[str]) -> str:
    """Leave out lines that list an environment, and keep any others.

    An environment has names in capitals, among others such as `http_proxy`. A test's own figures have none.
    """
    if len(_VARIABLE.findall(lines[0])) > 1:
        return _LEFT_OUT
    return lines[0]
