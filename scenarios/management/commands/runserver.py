from typing import Any

from django.contrib.staticfiles.management.commands import runserver
from django.core.management import call_command


class Command(runserver.Command):
    help = "Run init, then Django's development server."

    def handle(self, *args: Any, **options: Any) -> None:
        call_command("init")
        super().handle(*args, **options)
