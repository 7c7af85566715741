from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from scenarios.management import base
from scenarios.ops.backup import restore_backup


class Command(base.Command):
    help = "Load a backup into an empty database of either engine."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def run(self, **options: Any) -> None:
        self.say(f"Restored {restore_backup(options['file']):,} rows from {options['file']}.")
