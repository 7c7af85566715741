from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scenarios.management.bug_reports import RecordsCommand


class Command(RecordsCommand):
    help = "Read bug records (Markdown or buglog.json) from files and folders."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "paths", metavar="PATH", nargs="*", type=Path, help="a file or a folder; by default, `bugs` of xceweb.toml"
        )
        parser.add_argument("--dry-run", action="store_true", help="say what would change, and store nothing")
        self.add_server_argument(parser)

    def run(self, **options: Any) -> None:
        listed = ("created", "updated", "conflicting") if options["dry_run"] else ("updated", "conflicting")
        paths = options["paths"] or [self.project_folder()]
        with self.connected(options):
            self.finish(self.read(paths, listed, options["dry_run"]))
