"""What creating, migrating and restoring a database have in common."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DatabaseError, connection, transaction
from django.db.migrations.exceptions import MigrationSchemaMissing

from scenarios.errors import InputError

# PostgreSQL's codes for "permission denied" and for "no schema has been selected to create in".
_LACKS_RIGHTS = ("42501", "3F000")


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Open one transaction that may hold migrations too."""
    # SQLite can alter tables only while foreign keys are off, and those cannot be switched within a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield
        connection.check_constraints()


def encoding_problem() -> str:
    """Say why the database cannot hold all text, or return ""."""
    if connection.vendor != "postgresql":
        return ""
    with connection.cursor() as cursor:
        cursor.execute("SHOW server_encoding")
        (encoding,) = cursor.fetchone()
    if encoding == "UTF8":
        return ""
    return (
        f"the database's encoding is {encoding}, and xceweb needs UTF8; "
        "make one with `createdb --encoding UTF8 --locale C --template template0 --owner USER NAME`"
    )


def require_utf8() -> None:
    if problem := encoding_problem():
        raise InputError(problem)


@contextmanager
def explaining_rights() -> Iterator[None]:
    """Explain PostgreSQL's refusal to create tables.

    Since PostgreSQL 15, only a database's owner may create tables in it, and its refusal does not say so.
    """
    try:
        yield
    except (DatabaseError, MigrationSchemaMissing) as error:
        cause: BaseException | None = error
        while cause and getattr(cause, "sqlstate", "") not in _LACKS_RIGHTS:
            cause = cause.__cause__ or cause.__context__
        if not cause:
            raise
        user, name = connection.settings_dict["USER"] or "USER", connection.settings_dict["NAME"]
        raise InputError(
            f"the PostgreSQL user {user} must own the database {name} and its tables "
            f"({str(cause).splitlines()[0]}); have an administrator run "
            f'`ALTER DATABASE "{name}" OWNER TO "{user}"`, and the like for any tables in it'
        ) from None
