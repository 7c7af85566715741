"""Addresses of our pages, for text that leaves the site."""

from contextlib import suppress

from django.conf import settings

DEFAULT_LOCAL_URL = "http://127.0.0.1:8000"


def remember_local_url(url: str) -> None:
    """Without a base URL, commands that run beside the server learn its port from the data folder."""
    with suppress(OSError):
        (settings.DATA_DIR / "address").write_text(url)


def _local_url() -> str:
    with suppress(OSError):
        return (settings.DATA_DIR / "address").read_text()
    return DEFAULT_LOCAL_URL


def absolute_url(path: str) -> str:
    """`path` comes from `reverse`, with or without the sub-path: threads outside a request lack it."""
    prefix = settings.FORCE_SCRIPT_NAME
    if prefix and path.startswith(f"{prefix}/"):
        path = path.removeprefix(prefix)
    return f"{settings.BASE_URL or _local_url()}{path}"
