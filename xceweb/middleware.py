"""What every request passes through before its view."""

import logging
import re
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import resolve_url
from django.utils.deprecation import MiddlewareMixin

from scenarios.core.views.errors import error_response
from scenarios.text import MAX_FILE_BYTES, MEGABYTE, printable, storable
from xceweb.intake import refusal_of

Handler = Callable[[HttpRequest], HttpResponse]
logger = logging.getLogger("xceweb.requests")
# By default nginx has 4 kB for all the headers of an answer, and makes a 502 of one that has more.
_LONGEST_REDIRECT = 3000
# A monitor, a runner and a job's page ask all day.
_POLLED = re.compile(r"/(healthz|runners/poll|jobs/\d+/)$")


def log_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = get_response(request)
        # Invitation links are secrets, and so may a query be (OAuth codes).
        path = printable(re.sub(r"/join/[^/]+", "/join/…", request.path))
        milliseconds = (time.perf_counter() - started) * 1000
        level = logging.INFO
        if _POLLED.search(path) and response.status_code in (200, 204):
            level = logging.DEBUG
        logger.log(level, "%s %s %d %.0f ms", request.method, path, response.status_code, milliseconds)
        return response

    return middleware


def answer_refusals(get_response: Handler) -> Handler:
    """Answer a request that the server has turned down. It comes before all that needs the database."""

    def middleware(request: HttpRequest) -> HttpResponse:
        refusal = refusal_of(request.META)
        if refusal:
            return error_response(request, refusal.status, refusal.message)
        return get_response(request)

    return middleware


def shorten_sign_in_redirects(get_response: Handler) -> Handler:
    """Drop the query of the page to come back to, if a redirect to sign in is too long for a proxy.

    The way back is encoded twice, at ten bytes a Cyrillic letter. Where that is too long, it loses its query.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        for header in ("Location", "HX-Redirect"):
            address = response.get(header, "")
            if len(address) > _LONGEST_REDIRECT and urlsplit(address).path == resolve_url(settings.LOGIN_URL):
                response[header] = _shorter_sign_in(address)
        return response

    return middleware


def _shorter_sign_in(address: str) -> str:
    way_back = parse_qs(urlsplit(address).query).get("next", [""])[0]
    shorter = redirect_to_login(way_back.partition("?")[0]).url
    if len(shorter) <= _LONGEST_REDIRECT:
        return shorter
    return resolve_url(settings.LOGIN_URL)


def _storable(fields: QueryDict) -> QueryDict:
    if not any("\0" in "".join(texts) for _, texts in fields.lists()):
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
