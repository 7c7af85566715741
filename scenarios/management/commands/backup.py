from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from scenarios.errors import InputError
from scenarios.management import base
from scenarios.ops.backup import write_backup
from scenarios.ops.setup import ensure_database, has_database


class Command(base.Command):
    help = "Write everything to one file; safe while serving."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def run(self, **options: Any) -> None:
        # A timer with the wrong settings must not replace last night's backup with one of a new database.
        if not has_database():
            raise InputError("there is no database to back up; check XCEWEB_DATA_DIR and XCEWEB_DATABASE_URL")
        ensure_database()
        self.say(f"Wrote {write_backup(options['file']):,} rows to {options['file']}.")
