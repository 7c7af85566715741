from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import connection

from scenarios.management import base
from scenarios.ops.setup import initialise


class Command(base.Command):
    help = "Create or migrate the database."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--empty", action="store_true", help="leave the bundled scenarios out of a new database")

    def run(self, **options: Any) -> None:
        for line in initialise(empty=options["empty"]) or ["The database is up to date."]:
            self.say(line)
        if connection.vendor == "sqlite":
            self.say(f"It is kept in {settings.DATA_DIR}.")
