"""People, their API tokens and the links that invite them. Secrets are stored only as digests."""

from datetime import timedelta

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from scenarios.core.actor import Actor, Via

# Access to the repository is checked at each sign-in with Gitea, so losing it takes effect within this time.
GITEA_SIGN_IN_LIFE = timedelta(days=1)


class Role(models.TextChoices):
    READER = "reader"
    BOT = "bot"
    EDITOR = "editor"
    ADMIN = "admin"


# A bot has no password, so no link invites one.
INVITED_ROLES = [Role.READER.value, Role.EDITOR.value, Role.ADMIN.value]


class User(AbstractUser):
    role = models.CharField(max_length=10, choices=Role, default=Role.READER)

    class Meta:
        constraints = [models.CheckConstraint(name="user_role_known", condition=models.Q(role__in=Role.values))]

    @property
    def is_admin(self) -> bool:
        return self.is_superuser or self.role == Role.ADMIN

    @property
    def awaits_approval(self) -> bool:
        """Whether this is a newcomer from Gitea who cannot read the repository, and so starts switched off."""
        return not (self.is_active or self.is_bot or self.last_login or self.has_usable_password())

    @property
    def signs_in_only_with_gitea(self) -> bool:
        if self.is_bot or self.has_usable_password():
            return False
        return bool(SocialAccount.objects.filter(user=self).exists())

    @property
    def has_lapsed(self) -> bool:
        """Whether only Gitea vouches for this person, and has not done so for as long as a sign-in lasts."""
        is_recent = self.last_login is not None and timezone.now() < self.last_login + GITEA_SIGN_IN_LIFE
        return not is_recent and self.signs_in_only_with_gitea

    @property
    def can_edit(self) -> bool:
        return self.is_admin or self.role in (Role.EDITOR, Role.BOT)

    @property
    def is_bot(self) -> bool:
        return self.role == Role.BOT

    def as_actor(self, via: Via) -> Actor:
        return Actor(self.username, via, self.is_bot)


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)
    expires = models.DateTimeField(null=True, blank=True)

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= timezone.now()


class Invitation(models.Model):
    """A one-time link. It creates an account with `role`, or, with a `user`, sets a new password."""

    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=10, choices=Role)
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")
    first_admin = models.BooleanField(default=False)
    created_by = models.CharField(max_length=150)
    expires = models.DateTimeField()
