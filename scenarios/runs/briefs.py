"""The little that answers and lists need of a result that did not pass, which itself may take megabytes."""

import hashlib
from collections import Counter
from collections.abc import Collection

from pydantic import BaseModel

from scenarios.core.models.bulk import batches
from scenarios.runs.models.runs import Run
from scenarios.verification.kinds import health
from scenarios.verification.report import check_diff
from scenarios.verification.results import Crash, Result, Verdict

_DIFF_ROWS = 5
_MOST_LINES = 40
_LONGEST_TEXT = 2000


class Brief(BaseModel):
    """What lists and the gate need of a run that did not plainly pass.

    `steps` has a key for each step or check that did not pass, and `diff` is that of the first one that failed.
    """

    summary: str
    bugs: dict[str, Verdict]
    steps: list[str]
    diff: str
    crashes: list[Crash]
    is_flaky: bool


def brief_of(result: Result) -> Brief:
    failed = [check for check in result.checks if check.verdict is Verdict.FAILED]
    first = min(failed, key=lambda check: check.excused, default=None)
    summary, diff = result.summary, ""
    if result.crash:
        summary = result.crash.summary
    elif first:
        summary, diff = f"{first.label}: {first.summary}", check_diff(first, _DIFF_ROWS)
    return Brief(
        summary=summary[:_LONGEST_TEXT],
        bugs=result.bugs,
        steps=_failed_steps(result),
        diff=diff[:_LONGEST_TEXT],
        crashes=[crash.model_copy(update={"report": crash.report[:_MOST_LINES]}) for crash in result.crashes],
        is_flaky=result.is_flaky,
    )


def _failed_steps(result: Result) -> list[str]:
    """Key each by its command and not by its number, so that a step which is added renames no other."""
    times_typed: Counter[str] = Counter()
    keys = []
    for check in result.checks:
        times_typed[check.command] += 1
        is_the_crash = check.match == health.KIND and result.crash
        if check.verdict is not Verdict.PASSED and not is_the_crash:
            name = f"{check.command}\0{times_typed[check.command]}"
            keys.append(hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8])
    return keys


def briefs_of(runs: Collection[int]) -> dict[int, Brief]:
    """Return the briefs of the runs with these keys."""
    briefs: dict[int, Brief] = {}
    for batch in batches(list(runs)):
        stored = Run.objects.filter(pk__in=batch).exclude(brief="").values_list("pk", "brief")
        briefs.update((key, Brief.model_validate_json(brief)) for key, brief in stored)
        # Releases before 2.0.0 stored none.
        without = Run.objects.filter(pk__in=set(batch) - briefs.keys()).select_related("judgement")
        briefs.update((run.pk, brief_of(run.result)) for run in without.iterator(chunk_size=20))
    return briefs
