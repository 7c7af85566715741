"""Before and after: of a bug's fix, and of two versions of a scenario."""

from typing import Any

from scenarios.cluster import Units
from scenarios.formatters.commands import Command, parse_command
from scenarios.formatters.comparison import Comparison, compare, count_changes
from scenarios.formatters.diff import diff_rows
from scenarios.formatters.quirks import quirk_for, quirks_of, stages_for
from scenarios.models import Bug, ScenarioVersion
from scenarios.readers.scenario_writer import write_scenario
from scenarios.services.evidence import captured_pair
from scenarios.services.running.before_after import compare_runs
from scenarios.services.snapshots import load_document, load_for_command, worker_rows
from scenarios.text import counted

SHOWN_WORKERS = 50
PANEL_WORKERS = 2
PANEL_SCENARIOS = 3


def compare_revisions(
    version: ScenarioVersion, command: Command, units: Units, before: str, after: str, workers: int = SHOWN_WORKERS
) -> Comparison:
    """A listing of all workers stops after the first `workers`."""
    stages = [stages_for(quirks_of(revision)) for revision in (before, after)]
    return compare(load_for_command(version, command, *stages, limit=workers), command, units, before, after)


def compare_fix(version: ScenarioVersion, bug: Bug, workers: int = SHOWN_WORKERS) -> Comparison | None:
    """None for a bug that has neither a quirk nor a stored capture of its failure."""
    quirk = quirk_for(bug.key)
    if version.script or not quirk:
        of_runs = compare_runs(version.scenario, bug)
        if of_runs:
            return of_runs
    if quirk and (version.worker_count or not version.script):
        return compare_revisions(version, parse_command(quirk.command), Units.BOTH, quirk.before, quirk.after, workers)
    pair = captured_pair(version.scenario, bug)
    if not pair:
        return None
    rows = list(diff_rows(pair.before, pair.after))
    return Comparison("", f"build {pair.run.build.name}", "expected", rows, f"{count_changes(rows)}.")


def fixes_of(bug: Bug) -> list[dict[str, Any]]:
    """The bug's first few scenarios, each with a short before and after."""
    fixes = []
    for scenario in bug.scenarios.filter(archived=False).order_by("slug")[:PANEL_SCENARIOS]:
        version = scenario.current_version()
        fixes.append({"version": version, "comparison": compare_fix(version, bug, PANEL_WORKERS)})
    return fixes


def compare_versions(old: ScenarioVersion, new: ScenarioVersion) -> Comparison:
    """As scenario files, less the workers that are the same in both."""
    old_workers = set(worker_rows(old).values_list("name", "digest"))
    new_workers = set(worker_rows(new).values_list("name", "digest"))
    names = sorted({name for name, _ in old_workers ^ new_workers})
    same = old_workers & new_workers
    shown = names[:SHOWN_WORKERS]
    if names and same:
        # One stays as context. Without it, a trim would seem to have removed the whole `workers` key.
        shown.append(min(name for name, _ in same))
    before = write_scenario(load_document(old, shown)).splitlines()
    after = write_scenario(load_document(new, shown)).splitlines()
    rows = list(diff_rows(before, after))
    if before == after:
        sentence = "These versions hold the same."
    else:
        sentence = f"{count_changes(rows)}."
    if len(names) > SHOWN_WORKERS:
        sentence += f" {len(names):,} workers differ, of which the first {SHOWN_WORKERS} by name are shown."
    if names and same:
        sentence += f" Both have {counted(len(same), 'unchanged worker')}."
    return Comparison("", f"version {old.number}", f"version {new.number}", rows, sentence)
