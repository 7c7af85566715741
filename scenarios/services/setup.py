"""Bringing a database up to this release."""

from django.core.management import call_command


def ensure_database() -> None:
    call_command("migrate", verbosity=0)
