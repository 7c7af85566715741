"""Before and after, of two versions of a scenario."""

from scenarios.formatters.comparison import Comparison, count_changes
from scenarios.formatters.diff import diff_rows
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.library.snapshots import load_document, worker_rows
from scenarios.readers.scenario_writer import write_scenario
from scenarios.text import counted

SHOWN_WORKERS = 50


def compare_versions(old: ScenarioVersion, new: ScenarioVersion) -> Comparison:
    """Compare two versions as scenario files, less the workers that are the same in both."""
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
