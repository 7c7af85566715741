"""Keeping the version that a form was opened on in its address.

Back fetches a page anew, and the browser then puts the typed text into it. If that page were of a newer version, saving
would pass off the old text as an edit of the new one, and the check for conflicts would see nothing.
"""

from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.core.views.base import Request
from scenarios.library.models.scenarios import ScenarioVersion


def pinned_address(request: Request, version: ScenarioVersion, **changes: str) -> str:
    query = request.GET.copy()
    for name, text in {**changes, "seen": str(version.number)}.items():
        query[name] = text
    return f"{request.get_full_path().partition('?')[0]}?{query.urlencode()}"


def redirect_to_pinned(request: Request, version: ScenarioVersion) -> HttpResponse | None:
    """Send a form's visitor to the address that names its version.

    Only for a browser, which is what asks for HTML by name. A script has no Back, and gets its page at once.
    """
    is_browser = "text/html" in request.headers.get("Accept", "")
    if request.method == "GET" and is_browser and "seen" not in request.GET:
        return redirect(pinned_address(request, version))
    return None


def seen_number(request: Request) -> str | None:
    """Read the version that a form was drawn for, or give None for the current one."""
    form = request.POST if request.method == "POST" else request.GET
    return form.get("seen")
