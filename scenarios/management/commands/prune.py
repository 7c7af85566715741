import sys
from argparse import ArgumentParser
from typing import Any

from scenarios.management import base
from scenarios.management.plain.console import Console
from scenarios.ops.pruning.dropping import KEEP_DAYS, Dropped, Pruner
from scenarios.text import counted


class Command(base.Command):
    help = "Drop old runs and test results that nothing rests on; safe while serving."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--keep-days", metavar="N", type=int, default=KEEP_DAYS, help="keep all of the last N days (%(default)s)"
        )
        parser.add_argument("--dry-run", action="store_true", help="only say how much would go")

    def run(self, **options: Any) -> None:
        pruner = Pruner(options["keep_days"], dry_run=options["dry_run"])
        steps = pruner.steps()
        with Console(sys.stderr, sys.stderr).progress(len(steps), "Pruning") as advance:
            for step in steps:
                step()
                advance()

        if not pruner.dropped.builds:
            self.say(f"Nothing that is older than {counted(options['keep_days'], 'day')} can be dropped.")
        elif options["dry_run"]:
            self.say(f"Would drop {_summary(pruner.dropped)}.")
        else:
            self.say(f"Dropped {_summary(pruner.dropped)}.")


def _summary(dropped: Dropped) -> str:
    runs, imports = counted(dropped.runs, "run"), counted(dropped.imports, "import")
    return f"{runs} and the texts of {imports} of test results, from {counted(len(dropped.builds), 'build')}"
