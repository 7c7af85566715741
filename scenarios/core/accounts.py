"""Roles, invitations and API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from scenarios.core.forms.shown import require_shown
from scenarios.core.models.accounts import ApiToken, Invitation, Role, User
from scenarios.core.models.bulk import batches
from scenarios.errors import InputError, NotFoundError, RefusedError
from scenarios.text import quoted

INVITATION_LIFE = timedelta(days=7)
MAX_TOKEN_DAYS = 3650


def _digest(secret: str) -> str:
    """Hash a secret. A plain hash is enough, since these are random and not chosen."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def find_user(name: str) -> User:
    if user := User.objects.filter(username__iexact=name).first():
        return user
    raise NotFoundError(f"there is no account {quoted(name)}; `xceweb invite` prints a link that creates one")


def admins() -> QuerySet[User]:
    return User.objects.filter(Q(role=Role.ADMIN) | Q(is_superuser=True), is_active=True)


@transaction.atomic
def change_account(user: User, role: Role, active: bool, *, shown: str | None = None) -> None:
    """Set an account's role and switch. `shown` is the stamp of both as the admin saw them."""
    current = list(admins().order_by("pk"))
    user.refresh_from_db()
    changed = (
        f"Someone changed the account of {user.username} meanwhile, so nothing was saved. Here it is as it is now."
    )
    require_shown(shown, user.role, user.is_active, otherwise=changed)
    if current == [user] and not (active and role == Role.ADMIN):
        raise RefusedError(f"{user.username} is the only admin. Make someone else an admin first.")

    # On the way back in as well, for an account that was switched off by other means.
    if active != user.is_active:
        _revoke_everything(user)
    elif user.is_admin and role != Role.ADMIN:
        Invitation.objects.filter(created_by=user.username).delete()
    user.role, user.is_active = role, active
    user.is_superuser = user.is_superuser and role == Role.ADMIN
    user.save(update_fields=["role", "is_active", "is_superuser"])


def _revoke_everything(user: User) -> None:
    """End every way in that this person holds or has handed out. Switching them on again brings none of it back."""
    user.tokens.all().delete()
    user.held_forms.all().delete()
    Invitation.objects.filter(Q(user=user) | Q(created_by=user.username)).delete()
    sessions = Session.objects.filter(expire_date__gt=timezone.now())
    theirs = [each.pk for each in sessions if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    for some in batches(theirs):
        Session.objects.filter(pk__in=some).delete()


def withdraw_reset_links(user: User) -> None:
    Invitation.objects.filter(user=user).delete()


def _require_active(user: User) -> None:
    if not user.is_active:
        raise RefusedError(f"The account of {user.username} is switched off. An admin has to switch it on first.")


@transaction.atomic
def invite(role: Role, created_by: str, *, user: User | None = None, first_admin: bool = False) -> str:
    """Return the link's secret. With `user` it sets their password, and any earlier link for that stops working."""
    if user:
        user.refresh_from_db()
        _require_active(user)
        withdraw_reset_links(user)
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
    """List the links that still work. A first admin's does only while there is no admin."""
    invitations = Invitation.objects.filter(expires__gt=timezone.now()).exclude(user__is_active=False)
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
    else:
        withdraw_reset_links(user)
        user.save(update_fields=["password"])  # An admin may have changed the rest since it was read.


@transaction.atomic
def find_or_create_bot(name: str) -> User:
    """Return the bot of this name. A person's account is never turned into one."""
    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        try:
            User._meta.get_field("username").clean(name, None)
        except ValidationError:
            raise InputError(
                f"{quoted(name)} cannot name an account; use up to 150 letters, digits and @.+-_"
            ) from None
        return User.objects.create_user(name, role=Role.BOT)
    if not user.is_bot:
        raise RefusedError(f"{user.username} is not a bot. Choose another name, or change its role under People.")
    return user


def create_token(user: User, name: str, days: int | None = None) -> str:
    """Store a new token and return its secret. It expires after `days`, or never."""
    _require_active(user)
    expires = None
    if days is not None:
        if not 1 <= days <= MAX_TOKEN_DAYS:
            raise InputError(f"a token can expire after 1 to {MAX_TOKEN_DAYS:,} days")
        expires = timezone.now() + timedelta(days=days)
    secret = f"xce_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, name=name[:100], digest=_digest(secret), expires=expires)
    return secret


def revoke_token(user: User, pk: int) -> None:
    user.tokens.filter(pk=pk).delete()


def find_token(secret: str) -> ApiToken | None:
    """Return the token with this secret, which may have expired, unless its account is switched off."""
    return ApiToken.objects.filter(digest=_digest(secret), user__is_active=True).select_related("user").first()


def assignable_names() -> list[str]:
    """List the names that the assignee's box offers. It takes any other text too."""
    names = User.objects.filter(is_active=True).exclude(role=Role.BOT).values_list("username", flat=True)
    return sorted(names, key=str.casefold)
