"""Addresses of our pages, for text that leaves the site."""

from contextlib import suppress

from django.conf import settings

DEFAULT_LOCAL_URL = "http://127.0.0.1:8000"


def remember_local_url(url: str) -> None:
    """Note a local server's address in the data folder, where the commands that run beside it learn its port."""
    with suppress(OSError):
        if _local_url() != url:
            path = settings.DATA_DIR / "address"
            path.touch()
            with path.open("r+") as file:  # Written over in place, which works on a full disk too.
                file.write(url)
                file.truncate()


def _local_url() -> str:
    with suppress(OSError):
        return (settings.DATA_DIR / "address").read_text() or DEFAULT_LOCAL_URL
    return DEFAULT_LOCAL_URL


def absolute_url(path: str) -> str:
    """Make a whole address of a path from `reverse`, which lacks the sub-path in a thread outside a request."""
    prefix = settings.FORCE_SCRIPT_NAME
    if prefix and path.startswith(f"{prefix}/"):
        path = path.removeprefix(prefix)
    return f"{settings.BASE_URL or _local_url()}{path}"
