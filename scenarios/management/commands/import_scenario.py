from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from scenarios.errors import InputError
from scenarios.management import base
from scenarios.readers.formats import read_inputs
from scenarios.readers.steps import read_typed_line
from scenarios.services.actor import Via
from scenarios.services.scenario_import import import_readings
from scenarios.text import read_file


class Command(base.Command):
    help = "Read scenario files, REPL captures or Slurm output."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "files", nargs="+", type=Path, metavar="FILE", help="Slurm files make one scenario together"
        )
        parser.add_argument("--slug", default="", help="store it under this slug")
        parser.add_argument(
            "--command",
            action="append",
            default=[],
            metavar="TEXT",
            help="for a capture from a pipe, which does not show them: each command that was sent, in order",
        )

    def run(self, **options: Any) -> None:
        errors: list[InputError] = []

        def contents() -> Iterator[tuple[str, bytes]]:
            for path in options["files"]:
                try:
                    yield str(path), read_file(path)
                except InputError as error:
                    errors.append(error)

        commands = [read_typed_line(command) for command in options["command"]]
        readings = read_inputs(contents(), options["slug"], commands=commands, on_disk=True)
        report = import_readings(readings, self.actor(Via.IMPORT))
        for saved in report.saved:
            self.say(saved.summary)
        for note in report.notes:
            self.warn(note)
        if errors := errors + report.errors:
            self.fail("\n".join(map(str, errors)), code=1 if report.saved else 2)
