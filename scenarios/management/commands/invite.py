from typing import Any

from django.core.management import CommandParser
from django.urls import reverse

from scenarios.core.accounts import find_user, invite
from scenarios.core.addresses import absolute_url
from scenarios.core.models.accounts import INVITED_ROLES, Role
from scenarios.management import base


class Command(base.Command):
    help = "Print a one-time link that creates an account or resets a password."

    def add_arguments(self, parser: CommandParser) -> None:
        purpose = parser.add_mutually_exclusive_group()
        purpose.add_argument("--role", choices=INVITED_ROLES, default=Role.READER, help="the new account's role")
        purpose.add_argument("--reset", metavar="USER", help="let this user choose a new password")

    def run(self, **options: Any) -> None:
        user = find_user(options["reset"]) if options["reset"] else None
        secret = invite(Role(options["role"]), self.actor().name, user=user)
        self.say(absolute_url(reverse("join", args=[secret])))
