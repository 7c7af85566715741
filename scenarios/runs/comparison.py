"""Before and after, of a bug's fix."""

from scenarios.bugs.models import Bug
from scenarios.cluster import Units
from scenarios.formatters.commands import Command, parse_command
from scenarios.formatters.comparison import Comparison, compare, count_changes
from scenarios.formatters.diff import diff_rows
from scenarios.formatters.quirks import quirk_for, quirks_of, stages_for
from scenarios.library.comparison import SHOWN_WORKERS
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.library.snapshots import load_for_command
from scenarios.runs.running.before_after import compare_runs
from scenarios.runs.signoff_texts import captured_pair

PANEL_WORKERS = 2
PANEL_SCENARIOS = 3


def compare_revisions(
    version: ScenarioVersion, command: Command, units: Units, before: str, after: str, workers: int = SHOWN_WORKERS
) -> Comparison:
    """Compare how two revisions print a view. A listing of all workers stops after the first `workers`."""
    stages = [stages_for(quirks_of(revision)) for revision in (before, after)]
    return compare(load_for_command(version, command, *stages, limit=workers), command, units, before, after)


def compare_fix(version: ScenarioVersion, bug: Bug, workers: int = SHOWN_WORKERS) -> Comparison | None:
    """Compare a real failure with its fix, or else compute both sides for a known bug. None if neither can be done."""
    real = compare_runs(version.scenario, bug) or _compare_capture(version, bug)
    if real:
        return real
    quirk = quirk_for(bug.key)
    if quirk and (version.worker_count or not version.script):
        return compare_revisions(version, parse_command(quirk.command), Units.BOTH, quirk.before, quirk.after, workers)
    return None


def _compare_capture(version: ScenarioVersion, bug: Bug) -> Comparison | None:
    pair = captured_pair(version.scenario, bug)
    if not pair:
        return None
    rows = list(diff_rows(pair.before, pair.after))
    return Comparison("", f"build {pair.run.build.name}", "expected", rows, f"{count_changes(rows)}.", is_real=True)


def fixes_of(bug: Bug) -> list[tuple[ScenarioVersion, Comparison]]:
    """List a short before and after for each of the bug's first few scenarios that has one, real output first."""
    fixes = []
    for scenario in bug.scenarios.filter(archived=False).order_by("slug")[:PANEL_SCENARIOS]:
        version = scenario.current_version()
        if comparison := compare_fix(version, bug, PANEL_WORKERS):
            fixes.append((version, comparison))
    return sorted(fixes, key=lambda fix: not fix[1].is_real)
