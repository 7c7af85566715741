from argparse import ArgumentParser
from typing import Any

from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import Bug
from scenarios.management import base
from scenarios.record_sync.conflicts import renumber_bug
from scenarios.records import ids


class Command(base.Command):
    help = "End a clash of ids: move one of the two bugs to a free id, with everything that points at it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("bug", metavar="ID", help="the bug to move, such as bug-5 or bug-5~2")
        parser.add_argument("new_id", metavar="NEW_ID", nargs="?", help="by default, the next free one")

    def run(self, **options: Any) -> None:
        bug = get_bug(options["bug"])
        old_id = bug.public_id
        bug = renumber_bug(bug, self.actor(), options["new_id"])
        self.say(f"{old_id} is now {bug.public_id}: {bug.title}")
        if heir := Bug.objects.filter(key=ids.key_of(old_id)).first():
            self.say(f"{heir.public_id} goes to: {heir.title}")
        self.say("Run sync_bugs to write both.")
