"""Who may use a view. Every view says so with one of these decorators, and one that does not is refused."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, TypeVar

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect

from scenarios.core.models.accounts import User
from scenarios.core.views.errors import error_response, refusal_response
from scenarios.core.views.forms.holding import hold_form
from scenarios.core.views.way_back import TurnedAway

View = TypeVar("View", bound=Callable[..., Any])
SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
# Under this name `xceweb.visitors` puts a function in `request.META`: may this request read without an account?
MAY_VISIT = "xceweb.may_visit"


class Level(IntEnum):
    ANYONE = 0
    VISITOR = 1  # Anyone where reading is open, and otherwise any account.
    MEMBER = 2
    EDITOR = 3
    ADMIN = 4


@dataclass(frozen=True)
class Access:
    read: Level
    write: Level

    def __call__(self, view: View) -> View:
        view.access = self  # type: ignore[attr-defined]
        return view


open_view = Access(Level.ANYONE, Level.ANYONE)
"""It needs no account, or checks credentials of its own."""
query_view = Access(Level.VISITOR, Level.VISITOR)
"""Its POST stores nothing."""
reader_view = Access(Level.VISITOR, Level.EDITOR)
member_view = Access(Level.MEMBER, Level.MEMBER)
editor_view = Access(Level.EDITOR, Level.EDITOR)
admin_view = Access(Level.ADMIN, Level.ADMIN)


def level_of(request: HttpRequest) -> Level:
    user = request.user
    if not isinstance(user, User):
        return Level.VISITOR if request.META[MAY_VISIT]() else Level.ANYONE
    if user.is_admin:
        return Level.ADMIN
    if user.can_edit:
        return Level.EDITOR
    return Level.MEMBER


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: object) -> HttpResponse | None:
        access: Access | None = getattr(view, "access", None)
        if access is None:
            return error_response(request, 403, "This page does not say who may use it, so nobody may.")
        needed = access.read if request.method in SAFE_METHODS else access.write
        if needed is Level.ANYONE or level_of(request) >= needed:
            return None
        if request.user.is_authenticated:
            reason = f"This needs the {needed.name.lower()} role. An admin can give it to you."
            return refusal_response(request, 403, reason)
        return _ask_to_sign_in(request)


def _ask_to_sign_in(request: HttpRequest) -> HttpResponse:
    from_htmx = bool(request.headers.get("HX-Request"))
    if request.method in SAFE_METHODS:
        sign_in = redirect_to_login(request.get_full_path())
        if from_htmx:
            return HttpResponseClientRedirect(sign_in.url)
        return sign_in
    if from_htmx:
        # Leaving the page would lose what was typed.
        return error_response(request, 403, "You are signed out. Sign in from another tab, then try again.")
    return hold_form(request) or TurnedAway(redirect_to_login("").url)
