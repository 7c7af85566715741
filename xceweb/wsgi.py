"""The WSGI application."""

import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from xceweb.intake import whole_body

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "xceweb.settings")
_django = get_wsgi_application()


def own_path(environ: WSGIEnvironment) -> str:
    """Return the path without the sub-path, which the proxy may have taken off already."""
    prefix = settings.FORCE_SCRIPT_NAME
    path: str = environ["PATH_INFO"]
    if prefix and f"{path}/".startswith(f"{prefix}/"):
        return path.removeprefix(prefix)
    return path


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    environ["PATH_INFO"] = own_path(environ)
    with whole_body(environ):
        return _django(environ, start_response)
