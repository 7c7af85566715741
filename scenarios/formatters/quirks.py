"""The registry of ways in which builds printed differently, and of the revisions that had them."""

import pkgutil
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module

from scenarios.cluster import Units
from scenarios.errors import InputError
from scenarios.formatters import known_bugs
from scenarios.formatters.known_bugs import Quirk
from scenarios.formatters.stages import Stages
from scenarios.text import quoted, suggest

EXPECTED = "expected"
QUIRKS: dict[str, Quirk] = {}
# The names of each revision's quirks, from the oldest revision to the one that has none.
REVISIONS: dict[str, frozenset[str]] = {EXPECTED: frozenset()}


def register(quirk: Quirk) -> None:
    if quirk.bug:
        bug = quirk.bug.casefold()
        before = quirk.before or f"before-{bug.removeprefix('bug-')}"
        quirk = replace(quirk, bug=bug, before=before, after=quirk.after or EXPECTED)
    QUIRKS[quirk.name] = quirk

    for revision in filter(None, (quirk.before, *quirk.also_in)):
        REVISIONS[revision] = REVISIONS.get(revision, frozenset()) | {quirk.name}
    if quirk.after:
        REVISIONS.setdefault(quirk.after, frozenset())
    REVISIONS[EXPECTED] = REVISIONS.pop(EXPECTED)  # It stays last.


def register_known_bugs() -> None:
    modules = pkgutil.iter_modules(known_bugs.__path__, f"{known_bugs.__name__}.")
    quirks = [import_module(module.name).QUIRK for module in modules]
    for quirk in sorted(quirks, key=lambda quirk: (quirk.rank, quirk.name)):
        register(quirk)


register_known_bugs()


def quirks_of(revision: str) -> frozenset[str]:
    if revision not in REVISIONS:
        raise InputError(f"there is no revision {quoted(revision)}{suggest(revision, REVISIONS)}")
    return REVISIONS[revision]


def quirk_for(bug: str) -> Quirk | None:
    for quirk in QUIRKS.values():
        if quirk.bug and quirk.bug == bug.casefold():
            return quirk
    return None


def stages_for(quirks: Iterable[str] = (), units: Units = Units.BOTH) -> Stages:
    """Return the stages by which a build with these quirks prints.

    Where two replace the same stage, the later in the registry wins.
    """
    stages = Stages(units)
    for name in sorted(quirks, key=list(QUIRKS).index):
        stages = QUIRKS[name].apply(stages)
    return stages
