"""Keeping a form that cannot be taken because its sign-in has ended."""

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from scenarios.core.forms import held
from scenarios.core.models.accounts import User
from scenarios.core.views import errors
from scenarios.core.views.forms import keys, uploads
from scenarios.core.views.way_back import WAY_BACK_FIELD, TurnedAway
from scenarios.text import storable

HELD_FIELD = "held_form"
# Names a file that was too large to keep.
LOST_FIELD = "lost_upload"


def hold_form(request: HttpRequest) -> HttpResponse | None:
    """Keep the form, and lead to the page that sends it again. None if it is not a form that we drew for someone."""
    owner = keys.owner_of(request.POST.get(keys.FIELD, ""))
    if owner is None or request.headers.get("HX-Request"):
        return None  # htmx leaves the page, and so the text, where it is.
    if any("password" in name for name in request.POST):
        return None
    if request.user.is_authenticated and request.user != owner:
        return None
    form = held.hold(owner, request.get_full_path(), _fields_of(request))
    page = reverse("held-form", args=[form.pk])
    if request.user.is_authenticated:
        return TurnedAway(page)
    messages.warning(request, "You were signed out, so nothing is saved yet. Your form is kept: sign in to send it.")
    return TurnedAway(redirect_to_login(page).url)


def _fields_of(request: HttpRequest) -> list[tuple[str, str]]:
    fields = [(keys.FIELD, request.POST.get(keys.FIELD, ""))]
    for name, texts in request.POST.lists():
        if name not in ("csrfmiddlewaretoken", keys.FIELD, HELD_FIELD, WAY_BACK_FIELD):
            fields += [(name, text) for text in texts]
    for name in request.FILES:
        for kept in uploads.pack_uploads(request, name):
            fields.append((uploads.FIELD, kept.packed) if kept.packed else (LOST_FIELD, kept.name))
    return [(storable(name), storable(text)) for name, text in fields]


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Hold a form whose CSRF token is out of date, as it is in every other tab after a sign-in."""
    return hold_form(request) or errors.csrf_failure(request, reason)


def forget_if_sent(request: HttpRequest, response: HttpResponse) -> None:
    """Drop a held form once it has been taken. After a refusal it stays, so that Back finds it."""
    pk = request.POST.get(HELD_FIELD, "")
    if not pk.isdecimal() or len(pk) > 17 or not isinstance(request.user, User):
        return
    if response.status_code < 400 and not isinstance(response, TurnedAway):
        held.forget(request.user, int(pk))
