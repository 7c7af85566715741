"""What every command shares: exit codes, output that is safe for a terminal, and a database that is ready."""

import sys
from argparse import ArgumentParser
from types import ModuleType
from typing import Any, NoReturn

from django.core.management import BaseCommand, CommandError
from django.db import DatabaseError, InterfaceError

from scenarios.core.actor import Actor, Via, local_actor
from scenarios.errors import InputError, UserError
from scenarios.management.plain.console import Console
from scenarios.ops.setup import ensure_database
from scenarios.text import printable


class VerdictError(CommandError):
    """Ends a command that worked and has said what it found, which is a failure.

    On the command line it only sets the code.
    """


class Command(BaseCommand):
    """The base of xceweb's commands.

    Implement `run`. Raise a UserError to refuse, or call `fail` after reporting what failed.
    """

    needs_database = True
    _is_on_command_line = False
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

    def run_from_argv(self, argv: list[str]) -> None:
        self._is_on_command_line = True
        super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> Any:
        """Run the command, and print a refusal as our own.

        Django would put `CommandError:` before a refusal, as if the command had broken.
        """
        try:
            return super().execute(*args, **options)
        except CommandError as error:
            if not self._is_on_command_line or options.get("traceback"):
                raise
            if not isinstance(error, VerdictError):
                self.warn(f"xceweb: {error}")
            sys.exit(error.returncode)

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
        """Print a result."""
        self.stdout.write(printable(text, keep="\n\t"))

    def warn(self, text: str) -> None:
        """Print progress or a warning."""
        self.stderr.write(printable(text, keep="\n\t"), style_func=str)

    def fail(self, message: str, code: int = 1) -> NoReturn:
        raise CommandError(printable(message, keep="\n"), returncode=code)

    def actor(self, via: Via = Via.COMMAND) -> Actor:
        return local_actor(via)


class PlainCommand(Command):
    """Gives a module of `plain` its place among Django's commands. The `xceweb` command calls that module directly."""

    needs_database = False
    module: ModuleType

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.module.add_arguments(parser)

    def run(self, **options: Any) -> None:
        console = Console(options.get("stdout") or sys.stdout, options.get("stderr") or sys.stderr)
        if code := self.module.main(options, console):
            raise VerdictError("not every scenario passed", returncode=code)
