from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scenarios.management.bug_reports import RecordsCommand


class Command(RecordsCommand):
    help = "Write the bug records to a folder as Markdown, changing only what was edited."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folder",
            metavar="DIR",
            nargs="?",
            type=Path,
            help="made if it is not there; by default, `bugs` of xceweb.toml",
        )
        self.add_server_argument(parser)

    def run(self, **options: Any) -> None:
        folder = options["folder"] or self.project_folder()
        with self.connected(options):
            self.finish(self.write(folder, listed=()))
