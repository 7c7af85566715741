from itertools import islice
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from scenarios.cluster import Units
from scenarios.formatters.commands import parse_command, render
from scenarios.formatters.quirks import EXPECTED, REVISIONS, quirks_of, stages_for
from scenarios.library.snapshots import get_scenario, get_version, load_for_command
from scenarios.management import base
from scenarios.management.arguments import names_a_file
from scenarios.ops.setup import ensure_database
from scenarios.readers.scenario_file import read_scenario
from scenarios.text import decode, read_file


class Command(base.Command):
    help = "Print one view of a scenario as text."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("scenario", help="a slug, or a scenario file")
        parser.add_argument(
            "command", nargs="+", help='"info worker NAME", "info resource NAME" or "trace NAME"; NAME may be all'
        )
        parser.add_argument("--units", type=str.lower, choices=[each.value for each in Units], default="both")
        parser.add_argument("--revision", type=str.lower, choices=list(REVISIONS), default=EXPECTED)

    def run(self, **options: Any) -> None:
        command = parse_command(" ".join(options["command"]))
        stages = stages_for(quirks_of(options["revision"]), Units(options["units"]))
        if names_a_file(name := options["scenario"]):
            cluster = read_scenario(decode(read_file(Path(name)), name), name).cluster
        else:
            ensure_database()
            cluster = load_for_command(get_version(get_scenario(name)), command, stages)
        lines = render(cluster, command, stages)
        while batch := [line.text for line in islice(lines, 1000)]:
            self.stdout.write("\n".join(batch))
