"""Addresses of our pages, for text that leaves the site."""

from django.conf import settings


def absolute_url(path: str) -> str:
    """`path` comes from `reverse`, with or without the sub-path: threads outside a request lack it."""
    prefix = settings.FORCE_SCRIPT_NAME
    if prefix and path.startswith(f"{prefix}/"):
        path = path.removeprefix(prefix)
    return f"{settings.BASE_URL or settings.LOCAL_URL}{path}"
