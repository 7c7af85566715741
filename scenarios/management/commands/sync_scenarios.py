from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from scenarios.client.server import Server
from scenarios.core.actor import Via
from scenarios.errors import InputError
from scenarios.library.scenario_sync.merging import Side
from scenarios.management import base
from scenarios.management.scenario_sync.git_history import describe
from scenarios.management.scenario_sync.partners import Local, Remote
from scenarios.management.scenario_sync.syncing import Sync
from scenarios.ops.setup import ensure_database
from scenarios.runner.project import FILE_NAME, find_project


class Command(base.Command):
    help = "Merge a folder of scenario files with the stored scenarios, both ways."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folder", metavar="DIR", nargs="?", type=Path, help=f"by default, `scenarios` of {FILE_NAME}"
        )
        parser.add_argument("--server", metavar="URL", help="sync with this server, by the token in XCEWEB_TOKEN")
        parser.add_argument(
            "--prefer", choices=[side.value for side in Side], help="the side to take where both changed one thing"
        )

    def run(self, **options: Any) -> None:
        places = [options["folder"]] if options["folder"] else list(find_project().scenarios)
        if not places:
            raise InputError(f'give the folder of scenarios, or put scenarios = "DIR" in {FILE_NAME}')
        home = next((place for place in places if place.is_dir()), None)
        if home is None:
            raise InputError("there is no such folder", source=str(places[0]))
        folder = describe(home)
        partner: Local | Remote
        if options["server"] is None:
            ensure_database()
            partner = Local(folder, self.actor(Via.IMPORT))
        else:
            partner = Remote(folder, Server(options["server"], self.warn))

        counts: Counter[str] = Counter()
        for outcome in Sync(places, home, partner, options["prefer"] and Side(options["prefer"])).outcomes():
            counts[outcome.result] += 1
            if outcome.result != "unchanged":
                self.say("\n    ".join([f"{outcome.result:<12}{outcome.subject}", *outcome.notes]))
        self._sum_up(counts, folder.branch)

    def _sum_up(self, counts: Counter[str], branch: str) -> None:
        self.say("Sync: " + (", ".join(f"{count:,} {result}" for result, count in counts.items()) or "no scenarios"))
        if counts["ahead"]:
            self.warn(f"{branch} is not the main line, so its own changes reach xceweb once they are merged.")
        if counts["conflicting"]:
            self.fail("make the two sides agree, or run it again with --prefer file or --prefer xceweb")
        if counts["held"]:
            self.fail("some files were left as they are")
