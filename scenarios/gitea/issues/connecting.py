"""Moving the connection with a Gitea account from one account here to another."""

from allauth.socialaccount.models import SocialAccount
from django.db import transaction

from scenarios.core.accounts import change_account
from scenarios.core.models.accounts import Role, User


@transaction.atomic
def move_connection(connection: SocialAccount, user: User) -> str:
    """Says what was done. It is refused if it would leave the only admin with no way to sign in."""
    former = connection.user
    connection.user = user
    connection.save(update_fields=["user"])
    said = f"Signing in with Gitea now brings you to {user.username}, and no longer to {former.username}."
    has_a_way_in = former.has_usable_password() or SocialAccount.objects.filter(user=former).exists()
    if has_a_way_in or not former.is_active:
        return said
    change_account(former, Role(former.role), active=False)
    return f"{said} That account had no other way in, so it is switched off."
