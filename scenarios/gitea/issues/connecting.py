"""Moving or ending the connection between a Gitea login and an account here."""

from allauth.socialaccount.models import SocialAccount
from django.db import transaction

from scenarios.core.accounts import change_account
from scenarios.core.models.accounts import Role, User
from scenarios.errors import NotFoundError, RefusedError


@transaction.atomic
def move_connection(connection: SocialAccount, user: User) -> str:
    """Move a Gitea sign-in to another account, and say what was done.

    It is refused if it would leave the only admin with no way to sign in.
    """
    former = connection.user
    connection.user = user
    connection.save(update_fields=["user"])
    said = f"Signing in with Gitea now brings you to {user.username}, and no longer to {former.username}."
    has_a_way_in = former.has_usable_password() or SocialAccount.objects.filter(user=former).exists()
    if has_a_way_in or not former.is_active:
        return said
    change_account(former, Role(former.role), active=False)
    return f"{said} That account had no other way in, so it is switched off."


def get_connection(key: int, asker: User) -> SocialAccount:
    """Return one of the asker's own connections, or for an admin anyone's."""
    connection = SocialAccount.objects.select_related("user").filter(pk=key).first()
    if connection is None or not (asker.is_admin or connection.user == asker):
        raise NotFoundError("That Gitea login is not connected.")
    return connection


@transaction.atomic
def disconnect(connection: SocialAccount, asker: User) -> str:
    """End a connection, and say what was done. Nobody may end their own last way to sign in."""
    owner = connection.user
    others = SocialAccount.objects.filter(user=owner).exclude(pk=connection.pk)
    has_a_way_in = owner.has_usable_password() or others.exists()
    if owner == asker and not has_a_way_in:
        raise RefusedError("That is your only way to sign in. Ask an admin to reset your password first.")
    SocialAccount.objects.filter(pk=connection.pk).delete()
    if not has_a_way_in:
        # Whoever holds its sessions and tokens came through that login.
        change_account(owner, Role(owner.role), active=False)
        return f"{owner.username} is disconnected from Gitea. It had no other way in, so it is switched off."
    return f"{owner.username} is disconnected from Gitea."
