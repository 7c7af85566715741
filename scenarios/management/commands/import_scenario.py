from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from scenarios.errors import InputError
from scenarios.management import base
from scenarios.readers.formats import read_inputs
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

    def run(self, **options: Any) -> None:
        errors: list[InputError] = []

        def contents() -> Iterator[tuple[str, bytes]]:
            for path in options["files"]:
                try:
                    yield str(path), read_file(path)
                except InputError as error:
                    errors.append(error)

        report = import_readings(read_inputs(contents(), options["slug"]), self.actor(Via.IMPORT))
        for saved in report.saved:
            self.say(saved.summary)
        for note in report.notes:
            self.warn(note)
        if errors := errors + report.errors:
            self.fail("\n".join(map(str, errors)), code=1 if report.saved else 2)
