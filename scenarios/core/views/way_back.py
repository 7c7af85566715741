"""Finding the page that a person came from, to send them back there when their form is refused."""

from django.http import HttpRequest, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme

# A form carries it when its own page was the answer to a POST, and so cannot be opened again.
WAY_BACK_FIELD = "way_back"


class TurnedAway(HttpResponseRedirect):
    """A redirect that, unlike the others, means that nothing was done."""


def _if_ours(request: HttpRequest, address: str) -> str:
    # Not `get_host`, which raises for the very requests that the error page is for.
    hosts = {request.headers.get("Host") or request.META.get("SERVER_NAME", "")}
    return address if url_has_allowed_host_and_scheme(address, hosts) and "/" in address else ""


def previous_page(request: HttpRequest) -> str:
    """Return the address of our page that led to this request, or "". It does not read the body."""
    return _if_ours(request, request.headers.get("Referer", ""))


def way_back(request: HttpRequest) -> str:
    """Return the address of the page on which a form was filled in, or "" if that is unknown or another site's."""
    return _if_ours(request, request.POST.get(WAY_BACK_FIELD, "")) or previous_page(request)
