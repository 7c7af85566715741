"""Each person's named searches."""

from scenarios.bugs.models import SavedSearch
from scenarios.bugs.search.query import MAX_LENGTH
from scenarios.bugs.search.results import SORTS
from scenarios.core.models.accounts import User
from scenarios.errors import InputError, RefusedError
from scenarios.text import quoted, storable


class NameTakenError(RefusedError):
    """A search cannot be saved, since its owner has another of that name."""


def save_search(
    owner: User, name: str, query: str, *, sort: str = "", is_grouped: bool = False, may_replace: bool = True
) -> None:
    name = " ".join(storable(name).split())
    if not 0 < len(name) <= 60:
        raise InputError("a saved search needs a name of 1 to 60 characters")
    search = {"query": storable(query)[:MAX_LENGTH], "sort": sort if sort in SORTS else "", "is_grouped": is_grouped}
    if may_replace:
        SavedSearch.objects.update_or_create(owner=owner, name=name, defaults=search)
        return
    saved, _ = SavedSearch.objects.get_or_create(owner=owner, name=name, defaults=search)
    if any(getattr(saved, part) != value for part, value in search.items()):
        raise NameTakenError(f"you already have a search named {quoted(name)}")


def forget_search(owner: User, name: str) -> SavedSearch | None:
    """Delete a saved search, and return what it was."""
    saved = SavedSearch.objects.filter(owner=owner, name=storable(name)).first()
    if saved:
        saved.delete()
    return saved
