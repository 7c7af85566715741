import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from scenarios.core.addresses import absolute_url
from scenarios.errors import InputError
from scenarios.git.origin import read_provenance
from scenarios.git.provenance import Provenance, Source
from scenarios.library.snapshots import get_scenario
from scenarios.management import base, captures
from scenarios.management.arguments import names_a_file
from scenarios.management.plain.origin import add_origin_arguments, typed_provenance
from scenarios.ops.setup import ensure_database
from scenarios.readers.attachments import read_scenario_file
from scenarios.readers.redaction import secret_values
from scenarios.readers.rules import USUAL_RULES
from scenarios.readers.session import without_secrets
from scenarios.runner.project import find_project
from scenarios.runs.builds import UNRECORDED
from scenarios.runs.pastes import record_run
from scenarios.runs.running.order_notes import order_notes
from scenarios.verification.judge import judge
from scenarios.verification.report import junit, verify_report


def _provenance(options: dict[str, Any], is_stored: bool) -> Provenance:
    """Say which build printed the capture. It may come from anywhere, so only --commit reads the checkout."""
    typed = typed_provenance(options)
    if typed.commit:
        return replace(read_provenance(Path.cwd(), typed), source=Source.STATED)
    if not typed.name and not is_stored:
        return Provenance(UNRECORDED)
    if not typed.name:
        raise InputError("say which build printed this: give --build, --commit, or both")
    return typed.checked()


def _read_capture(argument: str) -> tuple[str, str]:
    text, source = captures.read_capture_argument(argument)
    return without_secrets(text, source, secret_values(os.environ)), source


class Command(base.Command):
    help = "Check what a build printed against a scenario."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("scenario", help="a slug, or a scenario file; with a file, nothing is stored")
        parser.add_argument("capture", help=captures.HELP)
        parser.add_argument(
            "--build", help="the build's name, such as a version; a stored scenario needs this or --commit"
        )
        add_origin_arguments(parser)
        parser.add_argument("--junit", type=Path, metavar="FILE", help="also write the result as JUnit XML")
        parser.add_argument("--expect-fail", action="store_true", help="an old build: succeed only if it fails")

    def run(self, **options: Any) -> None:
        name, expect_fail = options["scenario"], options["expect_fail"]
        is_stored = not names_a_file(name)
        provenance = _provenance(options, is_stored)
        build = provenance.build_name
        rules = find_project().rules
        if not is_stored:
            document = read_scenario_file(Path(name))
            text, source = _read_capture(options["capture"])
            slug, result = document.slug, judge(document, text, source, rules)
        else:
            ensure_database()
            scenario = get_scenario(name)
            text, source = _read_capture(options["capture"])
            run, _ = record_run(
                scenario,
                text,
                provenance,
                self.actor(),
                expect_fail=expect_fail,
                source=source,
                rules=None if rules == USUAL_RULES else rules,
            )
            slug, result = scenario.slug, run.result
            for note in order_notes(run.build, provenance):
                self.warn(note)
            self.warn(f"Review: {absolute_url(run.get_absolute_url())}")
        self.say("\n".join(verify_report(result)))
        outcome = f"{slug} on build {build}: {result.verdict}"
        if expect_fail:
            outcome += " (the bug shows, as expected)" if result.shows_a_failure else " (but it was expected to fail)"
        self.say(outcome)
        if path := options["junit"]:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(junit(result, slug, build, expect_fail))
            except OSError as error:
                raise InputError(f"cannot be written: {error.strerror}", source=str(path)) from None
        if not result.succeeds(expect_fail):
            raise base.VerdictError(outcome)
