from typing import Any

from django.core.management import CommandParser

from scenarios.core.accounts import create_token, find_user
from scenarios.management import base


class Command(base.Command):
    help = "Print a new API token, once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--name", default="command line", help="what the token is for")

    def run(self, **options: Any) -> None:
        self.say(create_token(find_user(options["user"]), options["name"]))
