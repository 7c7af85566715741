"""Error pages. The API gets the same message as JSON, and htmx as a notice over the page."""

from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from scenarios.errors import NotFoundError, RefusedError, UserError

_TITLES = {400: "That cannot be used", 403: "Not allowed", 404: "Not found", 409: "That was refused"}


def status_of(error: UserError) -> int:
    return 404 if isinstance(error, NotFoundError) else 409 if isinstance(error, RefusedError) else 400


def error_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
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
    if status >= 500 or not hasattr(request, "user"):
        # Without the request, the page needs no database.
        return HttpResponse(render_to_string("error.html", context), status=status)
    return render(request, "error.html", context, status=status)


class UserErrorMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, UserError):
            return error_response(request, status_of(error), error.sentence)
        return None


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
    return error_response(request, 500, "Something went wrong on our side. The server's log has the details.")
