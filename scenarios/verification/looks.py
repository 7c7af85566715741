"""The cluster as each step saw it, through the same formatters as a scenario's own, and what changed since."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from scenarios.cluster import Cluster, Definition, Units, Value
from scenarios.errors import InputError
from scenarios.formatters.cells import ValueCell, cell
from scenarios.formatters.commands import View, find_command
from scenarios.formatters.stages import Stages
from scenarios.readers.capture.cluster import read_cluster
from scenarios.readers.capture.parts import Block
from scenarios.readers.capture.reading import read_blocks
from scenarios.readers.rules import USUAL_RULES
from scenarios.verification.results import StepResult

POOL = ""
_MOST_LOOKS = 200
_MOST_WORKERS = 6


class ShownValue(NamedTuple):
    """One value. `was` is the same value at the last look, if it has changed since."""

    now: ValueCell
    was: ValueCell | None


class Look(NamedTuple):
    """One worker, or the `POOL`. `since` is the number of the last step that saw it."""

    owner: str
    values: list[ShownValue]
    since: int | None

    @property
    def changes(self) -> int:
        return sum(each.was is not None for each in self.values)


def looks_of(steps: Sequence[StepResult], known: Mapping[str, Definition]) -> dict[int, list[Look]]:
    """Return the workers and values that each step saw, by the number of each step that printed `info worker` or `info
    resource`.
    """
    looks: dict[int, list[Look]] = {}
    last_seen: dict[tuple[str, str], tuple[int, ValueCell]] = {}
    for step in steps:
        if len(looks) >= _MOST_LOOKS:
            break
        cluster = _cluster_in(step, known)
        if cluster is None:
            continue
        owners = [(worker.name, worker.values) for worker in cluster.workers[:_MOST_WORKERS]]
        for owner, values in [*owners, (POOL, cluster.shared)]:
            if values:
                looks.setdefault(step.number, []).append(_look(step.number, cluster, owner, values, last_seen))
    return looks


def _cluster_in(step: StepResult, known: Mapping[str, Definition]) -> Cluster | None:
    view = find_command(step.command)
    if view is None or view.view is View.TRACE or not step.lines:
        return None
    lines = [text for _, text in step.lines]
    block = Block(str(view), 0, len(lines), view=view, whole=True)
    with suppress(InputError):  # Such as a name that no resource can have. The text is shown all the same.
        return read_cluster(read_blocks(lines, [block], "", Cluster(), USUAL_RULES), known).cluster
    return None


def _look(
    number: int,
    cluster: Cluster,
    owner: str,
    values: Mapping[str, Value],
    last_seen: dict[tuple[str, str], tuple[int, ValueCell]],
) -> Look:
    shown, earlier_steps = [], []
    for name in values:
        now = cell(cluster, cluster.definitions_by_name[name], values, Stages(Units.HUMAN))
        was = None
        if (owner, name) in last_seen:
            step, earlier = last_seen[owner, name]
            earlier_steps.append(step)
            if earlier.value != now.value:
                was = earlier
        last_seen[owner, name] = number, now
        shown.append(ShownValue(now, was))
    return Look(owner, shown, max(earlier_steps, default=None))
