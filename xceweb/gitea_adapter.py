"""How a Gitea account becomes an account here."""

import re
import ssl
from contextlib import suppress
from typing import Any, NoReturn

from allauth.account.utils import filter_users_by_email
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.dateparse import parse_datetime

from scenarios.core.models.accounts import User
from scenarios.errors import RefusedError
from scenarios.gitea.config import REPOSITORY
from scenarios.gitea.issues.connecting import move_connection


class GiteaAccountAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        """Let a newcomer join, since Gitea vouches for them. They get the default role of reader."""
        return True

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """Decide whether a Gitea account may sign in or be connected.

        Having an account on that Gitea is not enough: the bugs are as private as the repository.
        """
        if sociallogin.state.get("process") == "connect":
            self._take_over_connection(request, sociallogin)
            return
        if settings.GITEA_REPO:
            self._require_access(request, sociallogin.token.token)
        if sociallogin.is_existing:
            return
        _require_no_account(request, sociallogin)
        # With no repository to ask, an admin decides.
        sociallogin.user.is_active = bool(settings.GITEA_REPO)

    def _take_over_connection(self, request: HttpRequest, sociallogin: Any) -> None:
        """Move a login that leads to another account, such as a second one of theirs. They have now proved both."""
        if not (sociallogin.is_existing and isinstance(request.user, User)) or sociallogin.user == request.user:
            return
        try:
            messages.success(request, move_connection(sociallogin.account, request.user))
        except RefusedError as error:
            messages.error(request, str(error))
        raise ImmediateHttpResponse(redirect("account"))

    def _require_access(self, request: HttpRequest, token: str) -> None:
        """Read the repository's issues as the person who is signing in. Any doubt keeps them out."""
        repository = settings.GITEA_REPO.strip("/")
        if not re.fullmatch(REPOSITORY, repository, re.ASCII):
            _refuse(request, "XCEWEB_GITEA_REPO must have the form owner/name")
        address = f"{settings.GITEA_URL}/api/v1/repos/{repository}/issues?limit=1"
        with suppress(OSError), self.get_requests_session() as session:
            answer = session.get(address, headers={"Authorization": f"Bearer {token}"})
            # A proxy's own sign-in page would be a 200 too.
            if answer.status_code == 200 and isinstance(answer.json(), list):
                return
            if answer.status_code == 403 and "scope" in answer.text:
                # Gitea goes on giving tokens of the scope that was first granted, which 1.0.0 kept too narrow.
                _refuse(request, "in Gitea, revoke xceweb under Settings > Applications, and then try again")
            if answer.status_code in (403, 404):
                _refuse(request, "your account there cannot read the team's repository. Ask an admin for an invitation")
        _refuse(request, "it did not say whether you can read the team's repository. Try again")

    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        """Name the newcomer. This comes before allauth looks for a connection, and overwrites its profile."""
        _require_same_person(request, sociallogin.account)
        sociallogin.user.username = data["username"]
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
        _refuse(request, reason)

    def get_requests_session(self) -> Any:
        """Make a session like that of the sync's client: no proxy from the environment, and the system's
        certificates.
        """
        session = super().get_requests_session()
        session.trust_env = False
        session.verify = ssl.get_default_verify_paths().cafile or True
        return session


def _require_same_person(request: HttpRequest, arriving: SocialAccount) -> None:
    """Refuse a Gitea account that has the id of a connected one, but was created at another time.

    Every Gitea counts its ids from 1, so after a move to another server they belong to other people.
    """
    connected = SocialAccount.objects.filter(provider=arriving.provider, uid=arriving.uid).first()
    created = connected and connected.extra_data.get("created")
    if created and parse_datetime(created) != parse_datetime(arriving.extra_data.get("created", "")):
        _refuse(request, "your id there is connected to someone of another Gitea. Ask an admin to disconnect them")


def _require_no_account(request: HttpRequest, sociallogin: Any) -> None:
    """Refuse a newcomer whose name or address an account has. It is never taken over, and never doubled."""
    theirs = Q(username__iexact=sociallogin.user.username)
    for each in sociallogin.email_addresses:
        theirs |= Q(mail_choice__address__iexact=each.email, mail_choice__is_confirmed=True)
        theirs |= Q(pk__in=[user.pk for user in filter_users_by_email(each.email)])
    if User.objects.filter(theirs, is_active=False).exists():
        raise ImmediateHttpResponse(redirect("account_inactive"))
    if User.objects.filter(theirs).exists():
        _refuse(
            request,
            "an account here already has your name or mail address. If it is yours, sign in with its password and "
            "press Connect your Gitea account on its page. If not, ask an admin for an invitation",
        )


def _refuse(request: HttpRequest, reason: str) -> NoReturn:
    messages.error(request, f"Signing in with Gitea did not work: {reason}.")
    raise ImmediateHttpResponse(redirect("account_login"))
