from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scenarios.errors import InputError
from scenarios.management.bug_reports import RecordsCommand


class Command(RecordsCommand):
    help = "Import a folder of bug records, then export to it; list the files that changed or conflict."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", nargs="?", type=Path, help="by default, `bugs` of xceweb.toml")
        self.add_server_argument(parser)

    def run(self, **options: Any) -> None:
        folder = options["folder"] or self.project_folder()
        if not folder.is_dir():
            raise InputError("there is no such folder", source=str(folder))
        with self.connected(options):
            imported = self.read([folder], ("created", "updated", "conflicting"))
            self.finish(imported, self.write(folder, ("written", "held")))
