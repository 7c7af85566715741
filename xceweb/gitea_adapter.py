"""How a Gitea account becomes an account here."""

import itertools
import ssl
from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.contrib import messages
from django.contrib.auth import get_user_model
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse


class GiteaAccountAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        """Gitea vouches for a newcomer, who gets the default role of reader."""
        return True

    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        """A local account of the same name or address is someone else's, and is never taken over."""
        name = data["username"]
        taken = get_user_model().objects.filter
        choices = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
        sociallogin.user.username = next(c for c in choices if not taken(username__iexact=c).exists())
        return sociallogin.user

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return reverse("home")

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, **_: Any
    ) -> None:
        if error == "cancelled":
            reason = "access was not granted there"
        elif isinstance(exception, OSError):
            reason = "xceweb could not get your account from it"
        elif exception:
            reason = "it refused xceweb's client id or secret"
        else:
            reason = "the attempt expired or was turned down"
        messages.error(request, f"Signing in with Gitea did not work: {reason}.")
        raise ImmediateHttpResponse(redirect("account_login"))

    def get_requests_session(self) -> Any:
        """Like the sync's client: no proxy from the environment, and the system's certificates."""
        session = super().get_requests_session()
        session.trust_env = False
        session.verify = ssl.get_default_verify_paths().cafile or True
        return session
