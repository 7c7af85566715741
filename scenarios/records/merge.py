"""Three-way merge of a record, field by field."""

from collections.abc import Collection

from scenarios.records.dates import is_after, read_date
from scenarios.records.fields import DATES, Values


def _same(name: str, one: object, other: object) -> bool:
    if one != other and name in DATES and (moment := read_date(str(one))):
        return moment == read_date(str(other))
    return one == other


def merge(base: Values, ours: Values, theirs: Values, disputed: Collection[str] = ()) -> tuple[Values, Values]:
    """The changes to take, and their values of the fields in conflict. None stands for an emptied field.

    A field that is already `disputed` stays so until both sides agree.
    """
    changes: Values = {}
    conflicts: Values = {}
    for name in base | theirs:
        was, mine, new = base.get(name), ours.get(name), theirs.get(name)
        if new in (was, mine):
            continue
        if (_same(name, mine, was) and name not in disputed) or _same(name, mine, new):
            changes[name] = new
        elif name in ("status_updated", "last_seen"):
            # These say when something last happened, so the later one is right for both sides.
            if new and (not mine or is_after(new, mine)):
                changes[name] = new
        elif name != "gitea_synced_status":  # the sync's bookkeeping, of which ours is the truth
            conflicts[name] = new
    return changes, conflicts
