"""Roles, invitations and API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from scenarios.errors import NotFoundError, RefusedError
from scenarios.models import ApiToken, Invitation, Role, User
from scenarios.text import quoted

INVITATION_LIFE = timedelta(days=7)


def _digest(secret: str) -> str:
    """A plain hash is enough: these secrets are random, not chosen."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def find_user(name: str) -> User:
    if user := User.objects.filter(username__iexact=name).first():
        return user
    raise NotFoundError(f"there is no account {quoted(name)}; `xceweb invite` prints a link that creates one")


def admins() -> QuerySet[User]:
    return User.objects.filter(Q(role=Role.ADMIN) | Q(is_superuser=True), is_active=True)


@transaction.atomic
def change_account(user: User, role: Role, active: bool) -> None:
    current = list(admins().select_for_update().order_by("pk"))
    if current == [user] and not (active and role == Role.ADMIN):
        raise RefusedError(f"{user.username} is the only admin. Make someone else an admin first.")
    user.role, user.is_active = role, active
    user.is_superuser = user.is_superuser and role == Role.ADMIN
    user.save(update_fields=["role", "is_active", "is_superuser"])


def invite(role: Role, created_by: str, *, user: User | None = None, first_admin: bool = False) -> str:
    """Return the link's secret."""
    secret = secrets.token_urlsafe(24)
    Invitation.objects.create(
        digest=_digest(secret),
        role=role,
        user=user,
        first_admin=first_admin,
        created_by=created_by,
        expires=timezone.now() + INVITATION_LIFE,
    )
    return secret


def open_invitations() -> QuerySet[Invitation]:
    """A first-admin link works only while there is no admin."""
    invitations = Invitation.objects.filter(expires__gt=timezone.now())
    return invitations.filter(first_admin=False) if admins().exists() else invitations


def find_invitation(secret: str) -> Invitation:
    if invitation := open_invitations().filter(digest=_digest(secret)).first():
        return invitation
    raise NotFoundError("This link has been used or has expired. Ask an admin for a new one.")


def withdraw_invitation(pk: int) -> None:
    Invitation.objects.filter(pk=pk).delete()


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    """Spend the link and save `user`, whose password is set."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise RefusedError("This link has just been used. Ask an admin for a new one.")
    if invitation.first_admin:
        Invitation.objects.filter(first_admin=True).delete()
    if invitation.user_id is None:
        user.role = invitation.role
    user.save()


def create_token(user: User, name: str) -> str:
    secret = f"xce_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, name=name[:100], digest=_digest(secret))
    return secret


def revoke_token(user: User, pk: int) -> None:
    user.tokens.filter(pk=pk).delete()


def token_owner(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=_digest(secret), is_active=True).first()
