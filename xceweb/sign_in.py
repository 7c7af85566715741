"""Local accounts through django-allauth: sign-in with throttling, and no open sign-up."""

from typing import Any

from allauth.account import views
from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.contrib import messages
from django.db.transaction import non_atomic_requests
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from scenarios.core.accounts import withdraw_reset_links
from scenarios.core.models.accounts import GITEA_SIGN_IN_LIFE, User
from scenarios.core.views.access import member_view, open_view
from scenarios.core.views.base import user_of


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def set_password(self, user: User, password: str) -> None:
        super().set_password(user, password)
        withdraw_reset_links(user)

    def post_login(self, request: HttpRequest, user: User, **details: Any) -> Any:
        if "sociallogin" in (details["signal_kwargs"] or {}):
            request.session.set_expiry(GITEA_SIGN_IN_LIFE)
        return super().post_login(request, user, **details)


def first_password(request: HttpRequest) -> HttpResponse:
    """Let someone without a password set one, unless that would get them round the check of their access in Gitea."""
    if user_of(request).signs_in_only_with_gitea:
        messages.info(request, "You sign in with Gitea. For a password as well, ask an admin to reset it.")
        return redirect("account")
    response: HttpResponse = views.password_set(request)
    return response


# Those that count an attempt and then hash a password must not hold the write lock meanwhile.
urlpatterns = [
    path("login/", open_view(non_atomic_requests(views.login)), name="account_login"),
    path("logout/", open_view(views.logout), name="account_logout"),
    path("signup/", open_view(views.signup), name="account_signup"),
    path("inactive/", open_view(views.account_inactive), name="account_inactive"),
    path("password/", member_view(non_atomic_requests(views.password_change)), name="account_change_password"),
    path("password/set/", member_view(non_atomic_requests(first_password)), name="account_set_password"),
]

if settings.SOCIALACCOUNT_PROVIDERS:
    from allauth.socialaccount.providers.gitea import views as gitea

    urlpatterns += [
        path("gitea/login/", open_view(gitea.oauth2_login), name="gitea_login"),
        path("gitea/login/callback/", open_view(gitea.oauth2_callback), name="gitea_callback"),
    ]
