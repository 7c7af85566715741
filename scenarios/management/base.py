"""What every command shares: exit codes, output that is safe for a terminal, and a database that is ready."""

import getpass
import os
from contextlib import suppress
from typing import Any, NoReturn

from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError, InterfaceError

from scenarios.errors import InputError, UserError
from scenarios.services.actor import Actor, Via
from scenarios.services.setup import ensure_database
from scenarios.text import printable


class Command(BaseCommand):
    """Implement `run`. Raise a UserError to refuse, or call `fail` after reporting what failed."""

    needs_database = True
    requires_system_checks = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def run(self, **options: Any) -> None:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if self.needs_database:
                ensure_database()
            self.run(**options)
        except UserError as error:
            raise CommandError(
                printable(str(error), "\n"), returncode=2 if isinstance(error, InputError) else 1
            ) from None
        except (DatabaseError, InterfaceError) as error:
            raise CommandError(f"the database cannot be used: {error}".strip(), returncode=2) from None

    def say(self, text: str) -> None:
        """A result."""
        self.stdout.write(printable(text, keep="\n\t"))

    def warn(self, text: str) -> None:
        """Progress or a warning."""
        self.stderr.write(printable(text, keep="\n\t"), style_func=str)

    def fail(self, message: str, code: int = 1) -> NoReturn:
        raise CommandError(printable(message, keep="\n"), returncode=code)

    def actor(self, via: Via = Via.COMMAND) -> Actor:
        with suppress(KeyError, OSError, ImportError):  # An account may have no name, as in a container.
            return Actor(getpass.getuser(), via)
        return Actor("unknown", via)


def names_a_file(scenario: str) -> bool:
    """Whether a SCENARIO argument is a file. A slug holds neither a dot nor a slash."""
    return "." in scenario or "/" in scenario or os.path.isfile(scenario)  # noqa: PTH113
