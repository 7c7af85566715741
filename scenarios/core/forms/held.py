"""Forms that wait while their owner signs in again."""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scenarios.core.models.accounts import User
from scenarios.core.models.forms import HeldForm
from scenarios.errors import NotFoundError

LIFE = timedelta(days=7)
MOST_FOR_ONE_PERSON = 10


@transaction.atomic
def hold(owner: User, address: str, fields: Sequence[tuple[str, str]]) -> HeldForm:
    pairs = [list(pair) for pair in fields]
    HeldForm.objects.filter(created__lte=timezone.now() - LIFE).delete()
    for earlier in owner.held_forms.filter(address=address):
        if earlier.fields == pairs:
            return earlier  # A second click.
    held = HeldForm.objects.create(owner=owner, address=address, fields=pairs)
    newest = owner.held_forms.order_by("-pk").values_list("pk", flat=True)[:MOST_FOR_ONE_PERSON]
    owner.held_forms.exclude(pk__in=list(newest)).delete()
    return held


def held_for(owner: User) -> QuerySet[HeldForm]:
    return owner.held_forms.filter(created__gt=timezone.now() - LIFE).order_by("pk")


def get_held(owner: User, pk: int) -> HeldForm:
    held = held_for(owner).filter(pk=pk).first()
    if held is None:
        raise NotFoundError("this form has been sent or discarded, or was typed under another account")
    return held


def forget(owner: User, pk: int) -> None:
    owner.held_forms.filter(pk=pk).delete()
