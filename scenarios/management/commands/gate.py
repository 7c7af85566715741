from argparse import ArgumentParser
from contextlib import suppress
from pathlib import Path
from typing import Any

from scenarios.client.gate import GateReport
from scenarios.client.server import Server
from scenarios.errors import NotFoundError, RefusedError
from scenarios.gate.answer import gate_named
from scenarios.gate.report import report_of
from scenarios.gate.texts import as_markdown, as_text
from scenarios.git.origin import resolve
from scenarios.management import base
from scenarios.ops.setup import ensure_database


class Command(base.Command):
    help = "Say what blocks a build. It exits 1 if anything does, or is still owed."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("build", metavar="BUILD", help="a name, tag or commit; in a checkout also HEAD or a branch")
        parser.add_argument("--against", metavar="BUILD", default="", help="compare with this, not its base")
        forms = parser.add_mutually_exclusive_group()
        forms.add_argument("--json", action="store_true", help="print the answer as the API gives it")
        forms.add_argument("--markdown", action="store_true", help="print the report, to serve as release notes")
        parser.add_argument("--server", metavar="URL", help="ask this server, with the token in XCEWEB_TOKEN")

    def run(self, **options: Any) -> None:
        try:
            report = self._report(options["build"], options["against"], options["server"])
        except RefusedError as error:
            # Exit 1 is the answer "no", and here there is none.
            self.fail(str(error), 2)
        if options["json"]:
            self.stdout.write(report.model_dump_json(indent=2))
        elif options["markdown"]:
            self.say(as_markdown(report))
        else:
            self.say(as_text(report))
        if not report.ship:
            raise base.VerdictError("something blocks it", returncode=1)

    def _report(self, build: str, against: str, server: str | None) -> GateReport:
        """Ask git first, since a tag may have moved. A name that the checkout does not know is xceweb's."""
        commits = [name and (resolve(Path.cwd(), name) or name) for name in (build, against)]
        try:
            return self._ask(commits[0], commits[1], server)
        except NotFoundError:
            # A build that is only a name has no commit for git to disagree with.
            with suppress(NotFoundError):
                report = self._ask(build, against, server)
                if not report.commit:
                    return report
            raise

    def _ask(self, build: str, against: str, server: str | None) -> GateReport:
        if server is not None:
            return Server(server, self.warn).gate(build, against)
        ensure_database()
        return report_of(gate_named(build, against))
