"""What every request passes through before its view."""

import logging
import re
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.deprecation import MiddlewareMixin

from scenarios.text import MAX_FILE_BYTES, MEGABYTE, printable, storable
from scenarios.views.errors import error_response

Handler = Callable[[HttpRequest], HttpResponse]
logger = logging.getLogger("xceweb.requests")


def log_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = get_response(request)
        # Invitation links are secrets, and so may a query be (OAuth codes).
        path = printable(re.sub(r"/join/[^/]+", "/join/…", request.path))
        milliseconds = (time.perf_counter() - started) * 1000
        level = logging.DEBUG if path.endswith("/healthz") and response.status_code == 200 else logging.INFO
        logger.log(level, "%s %s %d %.0f ms", request.method, path, response.status_code, milliseconds)
        return response

    return middleware


def _storable(fields: QueryDict) -> QueryDict:
    if not any("\0" in text for _, texts in fields.lists() for text in texts):
        return fields
    clean = fields.copy()
    for name, texts in fields.lists():
        clean.setlist(name, [storable(text) for text in texts])
    return clean


class InputMiddleware(MiddlewareMixin):
    """Refuses a body that is too large unread, and replaces NUL, which PostgreSQL cannot hold, as browsers do."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        length = request.META.get("CONTENT_LENGTH") or ""
        if length.isdecimal() and int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return error_response(request, 413, f"That is larger than the limit of {MAX_FILE_BYTES // MEGABYTE} MB.")
        if not length and "HTTP_TRANSFER_ENCODING" in request.META:
            return error_response(request, 411, "Send the body with a Content-Length, not in chunks.")
        request.path_info = storable(request.path_info)
        request.GET = _storable(request.GET)  # type: ignore[assignment]
        return None

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: object) -> None:
        # The API and the webhook read their bodies themselves.
        if request.method == "POST" and not getattr(view, "csrf_exempt", False):
            request.POST = _storable(request.POST)  # type: ignore[assignment]
