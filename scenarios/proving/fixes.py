"""Finding the commits that fixed bugs. Git is asked a few questions in all, however many bugs there are."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from scenarios.git.landings import Logged, added_words, first_added, landings, read_log
from scenarios.git.origin import resolve
from scenarios.git.program import ask_lines
from scenarios.proving.bugs import FixedBug
from scenarios.proving.messages import fixed_in, reverted_by
from scenarios.proving.proofs import Fix, FoundBy
from scenarios.readers.unit_names import spelling_of
from scenarios.runner.project import Project

_SCENARIO_FILES = (":(icase)*.yaml", ":(icase)*.yml", ":(icase)*.json")


def find_fixes(top: Path, project: Project, bugs: Sequence[FixedBug], main: str = "") -> dict[str, list[Fix]]:
    """Return, by each bug's id, the commits to try, the likeliest first. `main` is a ref of the main line.

    Without `main`, it is the checkout's main line, and what HEAD has beyond that counts too.
    """
    tips = [main] if main else [*_main_line(top), "HEAD"]
    tips = list(dict.fromkeys(filter(None, (resolve(top, tip) for tip in tips))))
    log = read_log(top, tips) if tips else {}
    claims = _claims(log, landings(log, tips))

    fixes = _stated(top, log, [bug for bug in bugs if bug.fixed_by])
    age = {commit: position for position, commit in enumerate(log)}
    for bug in bugs:
        commits = sorted({*claims.get(bug.key, ()), *claims.get(f"#{bug.issue}", ())}, key=age.__getitem__)
        if commits and not bug.fixed_by:
            fixes[bug.id] = [_fix(commit, log[commit], FoundBy.MESSAGE) for commit in commits]
    for tip in tips:
        waiting = [bug for bug in bugs if bug.id not in fixes]
        for name, added in _guards_added(top, project, tip, waiting).items():
            commits = sorted(added, key=age.__getitem__, reverse=True)
            fixes[name] = [_fix(commit, log[commit], FoundBy.GUARD) for commit in commits]
    return {bug.id: fixes.get(bug.id, []) for bug in bugs}


def claimed_between(top: Path, base: str, head: str) -> set[str]:
    """Return what the commits that `head` has beyond `base` say that they fix, as `fixed_in` spells it."""
    log = read_log(top, [head, f"^{base}"])
    return set(_claims(log, dict.fromkeys(log, head)))


def pathspecs_of_tests(top: Path, project: Project) -> list[str]:
    """Spell the project's `tests.files` as git takes them."""
    return pathspecs_of(top, project, project.tests.files if project.tests else ())


def pathspecs_of(top: Path, project: Project, patterns: Sequence[str]) -> list[str]:
    """Spell patterns that start at the project's folder as git takes them."""
    return [f":(top,glob){os.path.relpath(project.folder / pattern, top)}" for pattern in patterns]


def _main_line(top: Path) -> list[str]:
    """Name the main line's refs, a remote's first, since the local branch may be behind or have other parents."""
    configured = os.environ.get("XCEWEB_MAIN_BRANCH", "").strip()
    for name in [configured] if configured else ["main", "master"]:
        patterns = (f"refs/remotes/*/{name}", f"refs/heads/{name}")
        if refs := ask_lines(top, "for-each-ref", "--sort=-refname", "--format=%(refname)", *patterns):
            return refs
    return []


def _fix(commit: str, logged: Logged, found_by: FoundBy) -> Fix:
    return Fix(commit=commit, parent=next(iter(logged.parents), ""), subject=logged.subject[:200], found_by=found_by)


def _claims(log: dict[str, Logged], landed: dict[str, str]) -> dict[str, set[str]]:
    """Map each bug or issue to the landings of the commits that say they fix it, less those that were reverted."""
    claims: dict[str, set[str]] = defaultdict(set)
    reverted: set[str] = set()
    for commit, logged in log.items():
        if commit not in reverted and landed[commit] not in reverted:
            reverted.update(reverted_by(logged.message))
            for name in fixed_in(logged.message):
                claims[name].add(landed[commit])
    return claims


def _stated(top: Path, log: dict[str, Logged], bugs: Sequence[FixedBug]) -> dict[str, list[Fix]]:
    """Resolve each `fixed_by`. One that names no commit gives no fix, and is not replaced by a guess."""
    if not bugs:
        return {}
    names = "".join(f"{' '.join(bug.fixed_by.split())}^{{commit}}\n" for bug in bugs)
    answers = ask_lines(top, "cat-file", "--batch-check=%(objectname)", lines=os.fsencode(names))
    fixes: dict[str, list[Fix]] = {}
    for bug, commit in zip(bugs, answers, strict=True):
        fixes[bug.id] = []
        if " " not in commit:  # Otherwise it is "NAME missing" or "NAME ambiguous".
            logged = log.get(commit) or read_log(top, ["-1", commit])[commit]
            fixes[bug.id].append(_fix(commit, logged, FoundBy.STATED))
    return fixes


def _guards_added(top: Path, project: Project, tip: str, bugs: Sequence[FixedBug]) -> dict[str, set[str]]:
    """Return, by bug, the commits that first added its guards."""
    files = first_added(top, tip, _SCENARIO_FILES) if any(bug.scenarios for bug in bugs) else {}
    awaited = {_word_of(test) for bug in bugs for test in bug.tests}
    words: dict[str, str] = {}
    if awaited and (pathspecs := pathspecs_of_tests(top, project)):
        for commit, added in added_words(top, tip, pathspecs):
            for word in added & awaited:
                words.setdefault(word, commit)
    commits = {}
    for bug in bugs:
        paths = [os.path.relpath(entry.path, top) for entry in bug.scenarios if entry.path]
        found = [*map(files.get, paths), *(words.get(_word_of(test)) for test in bug.tests)]
        if any(found):
            commits[bug.id] = set(filter(None, found))
    return commits


def _word_of(test: str) -> str:
    """Return the word by which a test's source names it, as `test_kill` of `test_queue.py::test_kill[2]`."""
    return ["", *re.findall(r"\w+", spelling_of(test).partition("[")[0])][-1]
