"""Which account here is which account in Gitea."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from allauth.socialaccount.models import SocialAccount

from scenarios.core.models.accounts import User


class _Connection(NamedTuple):
    name: str
    login: str


class Accounts:
    """Matches our accounts with Gitea's.

    Two accounts match if someone connected them, or else if they have one name and neither is connected. Nothing is
    read until it is asked, and then only once.
    """

    def __init__(self, *, with_switched_off: bool = False) -> None:
        self._users = User.objects.all() if with_switched_off else User.objects.filter(is_active=True)

    @cached_property
    def everyone(self) -> "Accounts":
        """Return a matcher that also knows the accounts that are switched off."""
        return Accounts(with_switched_off=True)

    @cached_property
    def _names(self) -> dict[str, str]:
        return {name.casefold(): name for name in self._users.values_list("username", flat=True)}

    @cached_property
    def _connections(self) -> dict[str, _Connection]:
        """Index the connected accounts by Gitea's id, which outlasts a change of login."""
        connected = SocialAccount.objects.filter(provider="gitea").order_by("last_login")
        rows = connected.values_list("uid", "user__username", "extra_data")
        return {uid: _Connection(name, profile.get("login", "")) for uid, name, profile in rows}

    @cached_property
    def _logins(self) -> dict[str, str]:
        return {connection.name: connection.login for connection in self._connections.values()}

    def name_here(self, gitea_id: int, login: str) -> str:
        """The account that matches one of Gitea's, or ""."""
        connection = self._connections.get(str(gitea_id))
        if connection:
            return self._names.get(connection.name.casefold(), "")
        namesake = self._names.get(login.casefold(), "")
        if namesake in self._logins:
            return ""
        return namesake

    def names_here(self, assignees: Iterable[Sequence[Any]]) -> list[str]:
        """List our names for those of an issue's assignees who match an account."""
        names = [self.name_here(gitea_id, login) for gitea_id, login in assignees]
        return [name for name in names if name]

    def named_by(self, assignee: str) -> str:
        """The account that a bug's assignee names, if it can match one of Gitea's. The field takes any text."""
        name = self._names.get(assignee.removeprefix("@").casefold(), "")
        if name in self._logins:
            return name
        if name.casefold() in (login.casefold() for login in self._logins.values()):
            return ""
        return name

    def login_of(self, name: str) -> str:
        return self._logins.get(name, name)

    def author(self, gitea_id: int, login: str) -> str:
        """Name someone in Gitea for a timeline, so that they are never taken for a namesake here."""
        name = self.name_here(gitea_id, login)
        if name:
            return name
        if login.casefold() in self._names:
            return f"{login} (Gitea)"
        return login
