"""Reading the XCEWEB_* variables that need more than a look-up."""

import secrets
import tempfile
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from scenarios.smtp import MailServer, read_smtp_url

# How long a command waits for SQLite's write lock. A request gives up sooner: see xceweb/lanes.py.
SQLITE_BUSY_SECONDS = 120


def base_url(text: str) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(text.strip().rstrip("/"))
        if not text or (url.scheme in ("http", "https") and url.hostname and url.port != 0 and not url.query):
            return url
    raise ImproperlyConfigured(f"XCEWEB_BASE_URL must look like https://host or https://host/path, not {text!r}")


def database(url: str, data_dir: Path) -> dict[str, Any]:
    if not url:
        return {
            "ENGINE": "xceweb.sqlite",
            "NAME": data_dir / "xceweb.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {"timeout": SQLITE_BUSY_SECONDS},
        }
    with suppress(ValueError):
        if urlsplit(url).scheme in ("postgres", "postgresql"):
            config = environ.Env.db_url_config(url, engine="xceweb.postgresql")
            # A host that does not answer at all would hold each request for minutes.
            options = {"connect_timeout": 10, **config.get("OPTIONS", {})}
            return {**config, "OPTIONS": options, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
    raise ImproperlyConfigured(
        "XCEWEB_DATABASE_URL must look like postgres://user:password@host/name; leave it unset for SQLite"
    )


def package_folder(name: str) -> Path:
    """Find an installed package without importing it."""
    spec = find_spec(name)
    assert spec and spec.origin  # It is one of our dependencies.
    return Path(spec.origin).parent


def mail_server(url: str) -> MailServer | None:
    if not url.strip():
        return None
    try:
        return read_smtp_url(url.strip())
    except ValueError as error:
        raise ImproperlyConfigured(f"XCEWEB_SMTP_URL {error}") from None


@cache
def generated_key(data_dir: Path) -> str:
    """Read the data folder's secret key, or make it. It is linked when whole, so racing processes agree on one."""
    path = data_dir / "secret_key"
    try:
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=data_dir) as draft, suppress(FileExistsError):
                draft.write(secrets.token_urlsafe(50))
                draft.flush()
                path.hardlink_to(draft.name)
        return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(
            f"the secret key cannot be kept in {data_dir} ({error.strerror}); "
            "set XCEWEB_DATA_DIR to a folder that you can write, or set XCEWEB_SECRET_KEY"
        ) from None
