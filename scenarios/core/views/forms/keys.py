"""The key in every form. Its random part tells one drawing of a form from another; its signed part says for whom."""

import secrets
from datetime import timedelta

from django.core.signing import BadSignature, TimestampSigner
from django.http import HttpRequest

from scenarios.core.models.accounts import User

FIELD = "form_key"
_OLDEST = timedelta(days=90)


def _signer() -> TimestampSigner:
    return TimestampSigner(salt="form key")


def new_key(request: HttpRequest) -> str:
    key = secrets.token_hex(16)
    user = getattr(request, "user", None)
    if isinstance(user, User):
        key += ":" + _signer().sign(str(user.pk))
    return key


def owner_of(key: str) -> User | None:
    """Return the account that a form was drawn for, unless it has been switched off since.

    No other site can forge this.
    """
    try:
        pk = _signer().unsign(key.partition(":")[2], max_age=_OLDEST)
    except BadSignature:
        return None
    return User.objects.filter(pk=pk, is_active=True).first()
