"""Telling of an error: on the page that a form came from, as a notice for htmx, or as JSON for the API."""

import errno
import logging
import sqlite3
import sys
from http import HTTPStatus

from django.contrib import messages
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from scenarios.core.views.forms import keys
from scenarios.core.views.way_back import TurnedAway, previous_page, way_back
from scenarios.errors import ForbiddenError, NotFoundError, RefusedError, UserError

BUSY = "The server is too busy to take this change. Send it again in a few seconds."
_DOWN = "The database does not answer. The server's log has the details. Try again in a moment."
_FULL = "The server's disk is full, so nothing can be saved. Try again once there is room."
_RETRY_SECONDS = 5
_TITLES = {
    400: "That cannot be used",
    403: "Not allowed",
    404: "Not found",
    405: "That is not a page",
    409: "That was refused",
    503: "Try again shortly",
}
# PostgreSQL's codes for a lock that did not come in time, and for a deadlock.
_POSTGRES_BUSY = ("55P03", "40P01")
# Its classes of code for a broken connection, a lack of resources and a shutdown. A failure to connect has no code.
_POSTGRES_DOWN = ("08", "53", "57", "")
_logger = logging.getLogger(__name__)


def status_of(error: UserError) -> int:
    if isinstance(error, ForbiddenError):
        return 403
    if isinstance(error, NotFoundError):
        return 404
    if isinstance(error, RefusedError):
        return 409
    return 400


def error_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
    response = _error_page(request, status, message)
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        response["Retry-After"] = str(_RETRY_SECONDS)
    return response


def refusal_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
    """Send a person whose form was refused back to its page, with the reason. Anything else gets `error_response`.

    A script sends no form key, and must not take a redirect for success.
    """
    is_form = request.method == "POST" and "HX-Request" not in request.headers and keys.FIELD in request.POST
    if is_form and (page := way_back(request)):
        messages.error(request, message, extra_tags="refusal")
        return TurnedAway(page)
    return error_response(request, status, message)


def _error_page(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path_info.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    context = {"status": status, "title": _TITLES.get(status, HTTPStatus(status).phrase), "message": message}
    if request.headers.get("HX-Request"):
        headers = {
            "HX-Retarget": "#toasts",
            "HX-Reswap": "innerHTML",
            "HX-Reselect": ".notice",
            "HX-Push-Url": "false",
        }
        return HttpResponse(render_to_string("error.html#toast", context), status=status, headers=headers)
    context["way_back"] = previous_page(request)
    if status == HTTPStatus.SERVICE_UNAVAILABLE and request.method == "POST":
        context["message"] = f"{message} Reloading this page does that, with all that you typed."
    if status >= 500 or not hasattr(request, "user"):
        # Without the request, the page needs no database.
        return HttpResponse(render_to_string("error.html", context), status=status)
    return render(request, "error.html", context, status=status)


def _passing_trouble(error: BaseException | None) -> str:
    """Explain a busy or absent database, or a full disk, which may be gone on a second try. Otherwise return ""."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return _FULL
    if not isinstance(error, OperationalError | InterfaceError):
        return ""
    cause = error.__cause__
    if isinstance(cause, sqlite3.Error):
        code = getattr(cause, "sqlite_errorcode", 0) & 0xFF  # The higher bits only refine it.
        return {sqlite3.SQLITE_BUSY: BUSY, sqlite3.SQLITE_FULL: _FULL, sqlite3.SQLITE_READONLY: _FULL}.get(code, "")
    state = getattr(cause, "sqlstate", None) or ""
    if state in _POSTGRES_BUSY:
        return BUSY
    if state[:2] in _POSTGRES_DOWN:
        return _DOWN
    return ""


class UserErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, UserError):
            return refusal_response(request, status_of(error), error.sentence)
        message = _passing_trouble(error)
        if message:
            _logger.warning("The database turned a request down: %s", error)
            return error_response(request, 503, message)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """Explain the address of a button to someone who opens it. Django answers with a blank page."""
        if response.status_code != HTTPStatus.METHOD_NOT_ALLOWED or request.method != "GET" or response.content:
            return response
        page = error_response(request, 405, "A button sends its form to this address. Nothing was changed.")
        page["Allow"] = response.get("Allow", "POST")
        return page


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request is malformed, too large, or for a host name that XCEWEB_BASE_URL does not name."
    return error_response(request, 400, message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 403, "You may not do this.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "The form is out of date or came from another site. Go back, copy what you typed, and reload."
    return error_response(request, 403, message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, 404, "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    # Middleware meets the database before any view does, and its errors come straight here.
    message = _passing_trouble(sys.exception())
    if message:
        return error_response(request, 503, message)
    return error_response(request, 500, "Something went wrong on our side. The server's log has the details.")
