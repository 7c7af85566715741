"""The `xceweb` command."""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

COMMANDS = (
    "init",
    "serve",
    "show",
    "import_bugs",
    "export_bugs",
    "sync_bugs",
    "renumber_bug",
    "import_scenario",
    "export_scenario",
    "sync_scenarios",
    "run",
    "record",
    "repro",
    "ci",
    "bisect",
    "runner",
    "prove",
    "import_tests",
    "example",
    "verify",
    "diagnose",
    "gate",
    "gitea_sync",
    "create_token",
    "prune",
    "backup",
    "restore",
    "invite",
)
# These need no database, and loading Django would take longer than running a scenario does.
_PLAIN_COMMANDS = ("run", "record", "repro", "ci", "bisect", "runner", "prove", "import_tests")


@contextmanager
def _loading_modules() -> Iterator[None]:
    """Hide what is loaded inside from the garbage collector, since modules last as long as the process."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _help() -> str:
    from django.core.management import load_command_class

    rows = [f"  {name:<17}{load_command_class('scenarios', name).help}" for name in COMMANDS]
    return "\n".join(
        [
            "usage: xceweb COMMAND [OPTIONS]\n",
            *rows,
            "\n`xceweb COMMAND --help` explains one. `xceweb help` also lists Django's own commands.",
        ]
    )


def _run_plain(name: str, arguments: list[str]) -> None:
    from scenarios.errors import InputError, UserError
    from scenarios.management.plain.console import Console

    with _loading_modules():
        module = importlib.import_module(f"scenarios.management.plain.{name}")
    parser = argparse.ArgumentParser(prog=f"xceweb {name}", description=module.HELP)
    module.add_arguments(parser)
    console = Console(sys.stdout, sys.stderr)
    try:
        code = module.main(vars(parser.parse_intermixed_args(arguments)), console)
    except UserError as error:
        console.warn(f"xceweb: {error}")
        code = 1
        if isinstance(error, InputError):
            code = 2
    sys.stdout.flush()
    sys.exit(code)


def _run(arguments: list[str]) -> None:
    if arguments and arguments[0] in _PLAIN_COMMANDS:
        _run_plain(arguments[0], arguments[1:])
        return
    from django.core.exceptions import ImproperlyConfigured

    try:
        _run_with_django(arguments)
    except ImproperlyConfigured as error:
        print(f"xceweb: {error}", file=sys.stderr)
        sys.exit(2)


def _run_with_django(arguments: list[str]) -> None:
    with _loading_modules():
        import django
        from django.core.management import execute_from_command_line, get_commands

        django.setup()
    first = "--help"
    if arguments:
        first = arguments[0]
    if first in ("-h", "--help"):
        print(_help())
    elif first == "--version":
        from importlib.metadata import version

        print(f"xceweb {version('xceweb')}")
    elif first in get_commands() or first == "help":
        execute_from_command_line(["xceweb", *arguments])
    else:
        from scenarios.text import quoted, suggest

        print(f"xceweb: there is no command {quoted(first)}{suggest(first, COMMANDS)}", file=sys.stderr)
        sys.exit(2)


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "xceweb.settings")
    # A large scenario is a million small objects without cycles, which the default would scan over and over.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Whatever the locale, since results are often saved as files.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.argv[1:2] == ["runserver"]:
        os.environ.setdefault("XCEWEB_DEBUG", "1")
    try:
        _run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants; Python must not flush again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
