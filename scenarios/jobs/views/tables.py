"""What `info worker` and `info resource` printed in a console, as the cells that every other page shows."""

import re
from typing import NamedTuple

from scenarios.cluster import Cluster, Units
from scenarios.errors import InputError
from scenarios.formatters.cells import ValueCell, cell
from scenarios.formatters.commands import View, find_command
from scenarios.formatters.lines import fields_text
from scenarios.formatters.stages import Stages
from scenarios.readers.capture.cluster import UNNAMED, read_cluster
from scenarios.readers.capture.figures import units_of
from scenarios.readers.capture.parts import Block, same_command
from scenarios.readers.capture.reading import read_blocks
from scenarios.readers.rules import Rules
from scenarios.readers.transcript import Exchange

# A longer output is shown as text alone.
_MOST_LINES = 400
_FIELD = re.compile(r"(\w+)=(.*?)(?= \w+=|$)")


class Place(NamedTuple):
    """Whose value of which resource a cell shows. `worker` is empty for the shared pool."""

    worker: str
    resource: str


def cells_of(exchange: Exchange | None, rules: Rules) -> dict[Place, ValueCell]:
    """Return the values that a view printed, in its order. Any other command has none."""
    view = exchange and find_command(exchange.command)
    if not (exchange and view) or view.view is View.TRACE or len(exchange.lines) > _MOST_LINES:
        return {}
    block = Block(same_command(exchange.command), 0, len(exchange.lines), view=view, whole=True)
    try:
        cluster = read_cluster(read_blocks([*exchange.lines, ""], [block], "", Cluster(), rules), {}).cluster
    except InputError:
        return {}
    stages = Stages(units_of([*block.readings, *block.entries]) or Units.BOTH)
    printed = {Place(each.worker or UNNAMED, each.name): each.body for each in block.readings}
    printed |= {Place("", each.name): each.body for each in block.entries if each.body}
    values = {worker.name: worker.values for worker in cluster.workers} | {"": cluster.shared}
    return {
        place: _as_printed(cell(cluster, definition, values.get(place.worker, {}), stages), body)
        for place, body in printed.items()
        if (definition := cluster.definitions_by_name.get(place.resource))
    }


def _as_printed(correct: ValueCell, body: str) -> ValueCell:
    """Return a cell as the build printed it.

    A build's fault is what the tester came to see, so a value that it printed otherwise is not tidied.
    """
    body = " ".join(body.split())
    if body == fields_text(correct.fields):
        return correct
    return correct._replace(fields=tuple(_FIELD.findall(body)) or (("value", body),), is_quirky=True)
