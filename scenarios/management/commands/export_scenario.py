from typing import Any

from django.core.management import CommandParser

from scenarios.library.snapshots import get_scenario, get_version, load_document
from scenarios.management import base
from scenarios.readers.scenario_writer import write_scenario


class Command(base.Command):
    help = "Print a scenario's file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--at", metavar="VERSION", help="a version from its history (default: the current one)")

    def run(self, **options: Any) -> None:
        self.stdout.write(write_scenario(load_document(get_version(get_scenario(options["slug"]), options["at"]))))
