from typing import Any

from django.contrib.staticfiles.management.commands import runserver
from django.core.management import call_command

from scenarios.core.addresses import remember_local_url
from xceweb.visitors import reading_link


class Command(runserver.Command):
    help = "Run init, then Django's development server."

    def handle(self, *args: Any, **options: Any) -> None:
        call_command("init")
        super().handle(*args, **options)

    def on_bind(self, server_port: int) -> None:
        super().on_bind(server_port)
        remember_local_url(f"http://localhost:{server_port}")
        self.stdout.write(f"xceweb is at {reading_link()}")
        self.stdout.flush()
