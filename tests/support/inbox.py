"""People who act on bugs, and what their inboxes then say."""

from scenarios.core.actor import Actor, Via
from scenarios.core.models.accounts import User
from scenarios.inbox.reading import entries_of, views_of

ADA, BOB, CLEO = (Actor(name, Via.PAGE) for name in ("ada", "bob", "cleo"))


def user(actor):
    return User.objects.get_or_create(username=actor.name, defaults={"role": "editor"})[0]


def told(actor):
    """(who, what) of each entry, oldest first."""
    views = views_of(list(entries_of(user(actor))), limit=5)
    return [(view.entry.actor, view.summary) for view in reversed(views)]
