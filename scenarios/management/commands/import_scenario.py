import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from scenarios.core.actor import Via
from scenarios.errors import InputError
from scenarios.library.scenario_import import import_readings
from scenarios.management import base
from scenarios.readers.formats import read_inputs
from scenarios.readers.steps import read_typed_line
from scenarios.runner.project import find_project
from scenarios.runner.suite import read_entries
from scenarios.text import read_file


def _files_at(place: Path) -> list[Path]:
    """List the files that an argument names. A folder stands for the scenario files that `run` finds in it."""
    if not os.path.isdir(place):  # noqa: PTH112  # Path.is_dir raises on a name that is too long.
        return [place]
    paths = [entry.path for entry in read_entries([place]) if entry.path]
    if not paths:
        raise InputError("this folder has no .yaml, .yml or .json file", source=str(place))
    return paths


class Command(base.Command):
    help = "Read scenario files, REPL captures or Slurm output."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "files",
            nargs="+",
            type=Path,
            metavar="FILE",
            help="or a folder of scenario files. Slurm files make one scenario together",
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
            for place in options["files"]:
                try:
                    for path in _files_at(place):
                        yield str(path), read_file(path)
                except InputError as error:
                    errors.append(error)

        commands = [read_typed_line(command) for command in options["command"]]
        readings = read_inputs(contents(), options["slug"], commands=commands, on_disk=True, rules=find_project().rules)
        report = import_readings(readings, self.actor(Via.IMPORT))
        for saved in report.saved:
            self.say(saved.summary)
        for note in report.notes:
            self.warn(note)
        if errors := errors + report.errors:
            self.fail("\n".join(map(str, errors)), code=1 if report.saved else 2)
