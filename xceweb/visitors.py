"""Who may read without an account.

With XCEWEB_PUBLIC_READ, anyone. Otherwise nobody on a server with a base URL. A local server is still reached by every
user of its machine, so it shows them only the bundled examples, and the rest to whoever has the link that it printed.
"""

from functools import partial

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.http import escape_leading_slashes

from scenarios.core.addresses import absolute_url
from scenarios.core.views.access import MAY_VISIT
from scenarios.ops.examples import holds_only_examples
from xceweb.middleware import Handler

_PARAMETER = "read_key"
_COOKIE_SECONDS = 30 * 24 * 3600


def _read_key() -> str:
    return salted_hmac("read key", "", algorithm="sha256").hexdigest()[:32]


def _cookie_name(request: HttpRequest) -> str:
    """Name the cookie after the port, since a browser shares its cookies among all the servers of one host."""
    return f"xceweb_read_{request.get_port()}"


def _is_read_key(text: str) -> bool:
    return bool(text) and not settings.BASE_URL and constant_time_compare(text, _read_key())


def reading_link(path: str = "/") -> str:
    """Return the address of a page. On a local server, it has the key that lets a browser read."""
    if settings.BASE_URL or settings.PUBLIC_READ:
        return absolute_url(path)
    return f"{absolute_url(path)}?{_PARAMETER}={_read_key()}"


def _may_visit(request: HttpRequest) -> bool:
    if settings.PUBLIC_READ or _is_read_key(request.COOKIES.get(_cookie_name(request), "")):
        return True
    return not settings.BASE_URL and holds_only_examples()


def _keep_key_in_cookie(request: HttpRequest) -> HttpResponse:
    """Redirect to the same page without the key, so that it is in no address that the person goes on to share."""
    query = request.GET.copy()
    del query[_PARAMETER]
    page = escape_leading_slashes(request.get_full_path().partition("?")[0])
    response = HttpResponseRedirect(f"{page}?{query.urlencode()}" if query else page)
    response.set_cookie(_cookie_name(request), _read_key(), max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax")
    return response


def admit_visitors(get_response: Handler) -> Handler:
    """Take the key from a reading link, and tell the access checks whether this request may read without an account."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method == "GET" and _is_read_key(request.GET.get(_PARAMETER, "")):
            return _keep_key_in_cookie(request)
        request.META[MAY_VISIT] = partial(_may_visit, request)  # Asked only of those who are not signed in.
        return get_response(request)

    return middleware
