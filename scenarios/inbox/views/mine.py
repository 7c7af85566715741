"""The home page's card of one's own bugs."""

from typing import NamedTuple

from scenarios.bugs.models import Bug
from scenarios.bugs.search.reads import bugs_by_pk
from scenarios.bugs.search.results import Search
from scenarios.core.views.base import Request

# A status that xceweb does not know may well mean that there is work left.
_QUERY = "assignee:me -is:closed"
_SHOWN = 6


class MyBugs(NamedTuple):
    query: str
    total: int
    bugs: list[Bug]


def mine_of(request: Request) -> MyBugs | None:
    """List the person's own bugs, the gravest first, or give None for a visitor."""
    if not request.user.is_authenticated:
        return None
    search = Search(_QUERY, "severity", me=request.user.get_username())
    keys = search.pks()
    return MyBugs(_QUERY, len(keys), bugs_by_pk(keys[:_SHOWN]))
