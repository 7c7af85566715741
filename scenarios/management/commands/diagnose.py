from contextlib import suppress
from typing import Any

from django.core.management import CommandParser
from django.db import DatabaseError

from scenarios.errors import UserError
from scenarios.management import base, captures
from scenarios.ops.setup import ensure_database, has_database
from scenarios.runner.project import find_project
from scenarios.runs.running.crashes import known_crashes
from scenarios.verification.judge import diagnose
from scenarios.verification.report import diagnosis_report


class Command(base.Command):
    help = "Name the known bugs and the crash in any capture, with no scenario."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("capture", help=captures.HELP)

    def run(self, **options: Any) -> None:
        text, source = captures.read_capture_argument(options["capture"])
        project = find_project()
        prompts = [*project.rules.prompts, *(prompt for each in project.programs.values() for prompt in each.prompts)]
        result = diagnose(text, source, prompts=prompts)
        if any(crash.signature for crash in result.crashes) and _can_ask_the_database():
            result = diagnose(text, source, known_crashes(), prompts)
        self.say("\n".join(diagnosis_report(result)))
        if result.bugs_present or result.crash:
            raise base.VerdictError(f"found {', '.join(result.bugs_present) or 'a crash'}")


def _can_ask_the_database() -> bool:
    """Say whether there is a database to ask.

    Diagnosis needs none, but one that is there knows whose crash a signature is.
    """
    with suppress(UserError, DatabaseError):
        if has_database():
            ensure_database()
            return True
    return False
