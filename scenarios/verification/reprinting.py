"""Recognise a quirk that has no rules of its own, by printing the same value with it and without it."""

from collections.abc import Callable, Sequence

from scenarios.formatters.known_bugs import Quirk
from scenarios.verification.scorecard import LineJudgement

# Given the names of a build's quirks: the text that it would print.
Reprint = Callable[[Sequence[str]], str]


def with_reprinted(judgement: LineJudgement, observed: str, reprint: Reprint, quirks: Sequence[Quirk]) -> LineJudgement:
    """Add to a judgement the quirks that reprinting the value shows or clears.

    Only the lines that a quirk changes are compared, so the layout around them is free.
    """
    seen, right = _lines(observed), _lines(reprint([]))
    for quirk in quirks:
        wrong = _lines(reprint([quirk.name]))
        if wrong == right:
            continue  # This value cannot tell.
        if _has_only(seen, wrong - right, right - wrong):
            judgement = LineJudgement((*judgement.shows, quirk.name), judgement.clears)
        elif _has_only(seen, right - wrong, wrong - right) and not judgement.fault:
            judgement = LineJudgement(judgement.shows, (*judgement.clears, quirk.name))
    return judgement


def _lines(text: str) -> set[str]:
    return {" ".join(line.split()) for line in text.splitlines()}


def _has_only(seen: set[str], these: set[str], not_these: set[str]) -> bool:
    return these <= seen and seen.isdisjoint(not_these)
