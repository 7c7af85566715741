"""An advisory lock that stands in for SQLite's write lock. PostgreSQL grants it in the order of asking."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psycopg
from django.db import transaction
from django.db.backends.postgresql import base

from xceweb.one_writer import OneWriter

WRITE_LOCK = int.from_bytes(b"xcewrite")
# The timeout frees the lock if the host that holds it vanishes without closing its connection.
_BEGIN = f"BEGIN; SET LOCAL idle_in_transaction_session_timeout = '5min'; SELECT pg_advisory_xact_lock({WRITE_LOCK})"
# The default compression takes most of the time for which a large import holds the lock. Not every build has LZ4.
_USE_LZ4 = (
    "SELECT set_config(name, 'lz4', false) FROM pg_settings"
    " WHERE name = 'default_toast_compression' AND source = 'default' AND 'lz4' = ANY(enumvals)"
)


class DatabaseWrapper(OneWriter, base.DatabaseWrapper):
    def init_connection_state(self) -> None:
        super().init_connection_state()
        with self.wrap_database_errors:
            self.connection.execute(_USE_LZ4)

    def is_in_transaction(self) -> bool:
        return bool(self.connection.pgconn.transaction_status != psycopg.pq.TransactionStatus.IDLE)

    def begin_with_lock(self) -> None:
        with self.wrap_database_errors:
            try:
                self.connection.execute(_BEGIN)
            except BaseException:
                with suppress(psycopg.Error):  # A connection that is lost has no transaction left.
                    self.connection.rollback()
                raise

    def write_alone(self, statement: Callable[[], Any]) -> Any:
        with transaction.atomic(self.alias):
            return statement()
