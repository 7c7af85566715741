"""How a Gitea account becomes an account here."""

import itertools
import re
import ssl
from typing import Any

from allauth.account.utils import filter_users_by_email
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import get_user_model
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse

from scenarios.core.models.accounts import User
from scenarios.errors import RefusedError
from scenarios.gitea.config import REPOSITORY
from scenarios.gitea.issues.connecting import move_connection


class GiteaAccountAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        """Gitea vouches for a newcomer, who gets the default role of reader."""
        return True

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """Having an account on that Gitea is not enough: the bugs are as private as the repository."""
        if sociallogin.state.get("process") == "connect":
            self._take_over_connection(request, sociallogin)
            return
        if sociallogin.is_existing:
            return
        name = sociallogin.account.extra_data.get("login", "")
        if get_user_model().objects.filter(username__iexact=name, is_active=False).exists():
            # Someone who was removed must not come back under a name with a number.
            raise ImmediateHttpResponse(redirect("account_inactive"))
        sociallogin.user.is_active = self._can_read_repository(sociallogin.token.token)
        # Given an address that an account has, allauth would ask for another on a page that this site lacks.
        addresses = sociallogin.email_addresses
        sociallogin.email_addresses = [each for each in addresses if not filter_users_by_email(each.email)]

    def _take_over_connection(self, request: HttpRequest, sociallogin: Any) -> None:
        """Whoever signed in with Gitea before connecting got a second account. They have now proved both."""
        if not (sociallogin.is_existing and isinstance(request.user, User)) or sociallogin.user == request.user:
            return
        try:
            messages.success(request, move_connection(sociallogin.account, request.user))
        except RefusedError as error:
            messages.error(request, str(error))
        raise ImmediateHttpResponse(redirect("account"))

    def _can_read_repository(self, token: str) -> bool:
        """Asked as the newcomer. Any doubt leaves the decision to an admin."""
        repository = settings.GITEA_REPO.strip("/")
        if not re.fullmatch(REPOSITORY, repository, re.ASCII):
            return False
        address = f"{settings.GITEA_URL}/api/v1/repos/{repository}/issues?limit=1"
        try:
            with self.get_requests_session() as session:
                answer = session.get(address, headers={"Authorization": f"Bearer {token}"})
                # A proxy's own sign-in page would be a 200 too.
                return bool(answer.status_code == 200 and isinstance(answer.json(), list))
        except OSError:
            return False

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
