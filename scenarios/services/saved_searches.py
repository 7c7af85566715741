"""Each person's named searches."""

from scenarios.errors import InputError
from scenarios.models import User
from scenarios.models.bugs import SavedSearch
from scenarios.search.query import MAX_LENGTH
from scenarios.text import storable


def save_search(owner: User, name: str, query: str) -> None:
    """Saving under a name again replaces that search."""
    name = " ".join(storable(name).split())
    if not 0 < len(name) <= 60:
        raise InputError("a saved search needs a name of 1 to 60 characters")
    SavedSearch.objects.update_or_create(owner=owner, name=name, defaults={"query": storable(query)[:MAX_LENGTH]})


def forget_search(owner: User, name: str) -> None:
    SavedSearch.objects.filter(owner=owner, name=storable(name)).delete()
