import errno
import ipaddress
import os
import socket
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import OperationalError
from django.urls import reverse

from scenarios.core.accounts import admins, invite
from scenarios.core.addresses import absolute_url, remember_local_url
from scenarios.core.models.accounts import Role
from scenarios.errors import InputError, RefusedError
from scenarios.management import base
from scenarios.ops.setup import initialise, is_up_to_date
from scenarios.text import quoted
from xceweb.visitors import reading_link


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise InputError(f"there is no port {port}; choose one from 1 to 65535")
    try:
        family, *_, address = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise InputError(f"{quoted(host)} is not a known host name or address") from None
    if not settings.BASE_URL and not ipaddress.ip_address(address[0]).is_loopback:
        raise InputError(
            f"{host} is not a loopback address. Without XCEWEB_BASE_URL, xceweb serves this machine only. "
            "Set XCEWEB_BASE_URL to the address that people will use"
        )
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise RefusedError(f"port {port} is already in use; stop what uses it, or choose one with --port") from None
        raise RefusedError(f"cannot listen on {host} port {port}: {os.strerror(error.errno or 0)}") from None


def _first_admin_note() -> str:
    try:
        secret = invite(Role.ADMIN, "serve", first_admin=True)
    except OperationalError as error:
        return f"There is no admin yet, and a link that creates one cannot be stored: {error}"
    link = absolute_url(reverse("join", args=[secret]))
    return f"To make changes, first create the admin account with this one-time link:\n  {link}"


class Command(base.Command):
    help = "Run init, then serve the site."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="port to listen on (default: %(default)s)")
        parser.add_argument("--workers", type=int, default=2, help="number of processes (default: %(default)s)")

    def run(self, **options: Any) -> None:
        if not find_spec("fcntl"):
            raise InputError(
                "serve needs Linux, macOS or another Unix, since gunicorn does; "
                "here, use WSL, or `xceweb runserver` for one person"
            )
        from xceweb.server import Server  # gunicorn is slow to import, and `xceweb --help` loads every command.

        if options["workers"] < 1:
            raise InputError("--workers must be at least 1")
        listener = _listen(options["host"], options["port"])
        self._initialise()
        host, port = listener.getsockname()[:2]
        host = f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(host)
        if not settings.BASE_URL:
            remember_local_url(f"http://{host}:{port}")
        with suppress(OSError):  # The log may be on a full disk.
            self._announce(f"{host}:{port}")
        Server(listener, options["workers"]).run()

    def _initialise(self) -> None:
        """Run init. If only its tidying fails, as on a full disk, the pages can still be served."""
        try:
            lines = initialise()
        except OperationalError as error:
            if not is_up_to_date():
                raise
            lines = [f"The database cannot be written: {error}"]
        with suppress(OSError):
            for line in lines:
                self.warn(line)

    def _announce(self, address: str) -> None:
        if settings.BASE_URL:
            self.say(f"xceweb is at {settings.BASE_URL}/ (listening on {address})")
        else:
            self.say(f"xceweb is at {reading_link()}")
        if not admins().exists():
            self.say(_first_admin_note())
        self.stdout.flush()
