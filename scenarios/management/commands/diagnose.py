from typing import Any

from django.core.management import CommandParser

from scenarios.management import base, captures
from scenarios.verification.judge import diagnose
from scenarios.verification.report import diagnosis_report


class Command(base.Command):
    help = "Name the known bugs in any capture, with no scenario."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("capture", help=captures.HELP)

    def run(self, **options: Any) -> None:
        result = diagnose(*captures.read_capture_argument(options["capture"]))
        self.say("\n".join(diagnosis_report(result)))
        if result.bugs_present:
            self.fail(f"found {', '.join(result.bugs_present)}")
