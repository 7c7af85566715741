from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from scenarios.core.accounts import create_token, find_or_create_bot, find_user
from scenarios.management import base


class Command(base.Command):
    help = "Print a new API token, once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--name", default="command line", help="what the token is for")
        parser.add_argument(
            "--bot", action="store_true", help="the user is a bot, for CI or a script; create it if new"
        )
        parser.add_argument("--days", type=int, help="let the token expire after this many days (default: never)")

    def run(self, **options: Any) -> None:
        find = find_or_create_bot if options["bot"] else find_user
        with transaction.atomic():
            secret = create_token(find(options["user"]), options["name"], options["days"])
        self.say(secret)
