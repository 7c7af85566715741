import shlex
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from scenarios.example import write_example
from scenarios.management import base


class Command(base.Command):
    help = "Write a small git repository to try `run` on: an example simulator, its bugs and their scenarios."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")

    def run(self, **options: Any) -> None:
        folder = options["folder"]
        write_example(folder)
        self.say(f"Wrote the example to {folder}. With make and a C compiler, try:\n\n  cd {shlex.quote(str(folder))}")
        self.say("  git checkout leak && make && xceweb run --store    # fails: a killed job keeps its slots")
        self.say("  git checkout main && make && xceweb run --store    # passes")
