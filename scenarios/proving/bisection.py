"""Finding the commit that made a scenario fail."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from scenarios.errors import InputError, RefusedError
from scenarios.git.bisecting import BisectTerm, Search, commits_between, subject_of
from scenarios.git.origin import resolve
from scenarios.git.provenance import SHORT_ID
from scenarios.proving.bench import Bench
from scenarios.proving.findings import Finding
from scenarios.runner.suite import SuiteScenario, declared_crashes
from scenarios.text import quoted
from scenarios.verification.results import Result, Verdict


class Attempt(NamedTuple):
    """One commit that was tried. `remark` says why it is not good. It has a `result` only if its program ran."""

    commit: str
    subject: str
    mark: BisectTerm
    remark: str = ""
    result: Result | None = None
    build_output: str = ""


def bisect(
    bench: Bench, entry: SuiteScenario, good: str, bad: str, on_attempt: Callable[[Attempt], None] = lambda _: None
) -> Finding:
    """Search between two refs, both of which are tried first. An error says why no one commit can be named."""
    good, bad = _ends(bench.top, good, bad)
    attempts: dict[str, Attempt] = {}

    def attempt(commit: str) -> Attempt:
        attempts[commit] = _attempt(bench, entry, commit)
        on_attempt(attempts[commit])
        return attempts[commit]

    _check_end(attempt(bad), BisectTerm.BAD)
    _check_end(attempt(good), BisectTerm.GOOD)
    search = Search(bench.tree, good, bad)
    while commit := search.next_commit():
        search.mark(commit, attempt(commit).mark)

    suspects = search.suspects()
    if not suspects:
        raise RefusedError("it fails already where --good and --bad part, so give a --good from before that")
    if len(suspects) > 1:
        listed = "".join(f"\n  {commit} {subject_of(bench.top, commit)}" for commit in suspects)
        raise RefusedError(f"some commits had to be skipped, so the first bad one is any of these:{listed}")
    first_bad, document = attempts[suspects[0]], entry.document
    assert first_bad.result
    bugs = [bug for bug, verdict in first_bad.result.bugs.items() if verdict is Verdict.FAILED] or list(document.bugs)
    return Finding(document.slug, bugs, first_bad.commit, first_bad.subject, good, bad)


def _ends(top: Path, good_name: str, bad_name: str) -> tuple[str, str]:
    good, bad = _commit(top, good_name), _commit(top, bad_name)
    if not commits_between(top, [good], bad):
        raise InputError(f"{quoted(good_name)} already contains {quoted(bad_name)}; --good must be the earlier one")
    return good, bad


def _commit(top: Path, name: str) -> str:
    commit = resolve(top, name)
    if commit is None:
        raise InputError(f"this checkout has no commit {quoted(name)}; a shallow one needs `git fetch --unshallow`")
    return commit


def _attempt(bench: Bench, entry: SuiteScenario, commit: str) -> Attempt:
    skipped = Attempt(commit, subject_of(bench.top, commit), BisectTerm.SKIP)
    outcome = bench.build(commit)
    if not outcome.succeeded:
        return skipped._replace(remark=f"does not build ({outcome.ending})", build_output=outcome.tail())
    try:
        [result] = [played.result for played in bench.plays(entry, declared_crashes([entry]))]
    except InputError as error:
        return skipped._replace(remark=str(error))
    # A scenario is often marked known_open just because its bug is still there.
    if result.shows_a_failure or result.known_open:
        return skipped._replace(mark=BisectTerm.BAD, remark=result.summary, result=result)
    if result.verdict is Verdict.PASSED:
        return skipped._replace(mark=BisectTerm.GOOD, result=result)
    return skipped._replace(remark=result.summary, result=result)


def _check_end(attempt: Attempt, wanted: BisectTerm) -> None:
    end = f"the {wanted} commit, {attempt.commit[:SHORT_ID]}"
    if attempt.mark is BisectTerm.SKIP:
        raise InputError(f"{end}, cannot be judged: {attempt.remark}\n{attempt.build_output}".rstrip())
    if attempt.mark is BisectTerm.GOOD and wanted is BisectTerm.BAD:
        raise InputError(f"the scenario passes on {end}; give a --bad on which it fails")
    if attempt.mark is BisectTerm.BAD and wanted is BisectTerm.GOOD:
        raise InputError(f"the scenario fails on {end}; give an earlier --good")
