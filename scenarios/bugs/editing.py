"""Creating and editing one bug."""

from collections.abc import Mapping

from django.db import transaction
from django.utils import timezone

from scenarios.bugs.duplicates import marking
from scenarios.bugs.events import scenarios_chosen
from scenarios.bugs.models import WORD_LENGTH, Bug, BugEvent
from scenarios.bugs.search.names import bugs_named
from scenarios.bugs.store import Draft, claim_id, drafts_of, store
from scenarios.bugs.timeline import log_event
from scenarios.core.actor import Actor, Via
from scenarios.core.models.accounts import User
from scenarios.errors import InputError, NotFoundError, StaleError
from scenarios.records import fields as record_fields
from scenarios.records import ids
from scenarios.records.dates import read_date, write_date
from scenarios.records.fields import (
    DATES,
    EXTRA,
    KEYS,
    MAX_RECORD_BYTES,
    SECTION,
    UNKNOWN,
    Values,
    as_text,
    coerce,
    label_of,
)
from scenarios.records.sections import HEADINGS
from scenarios.records.writer import lay_out
from scenarios.text import check_size, quoted, storable, suggest

MAX_COMMENT = 100_000
_LENGTHS = dict.fromkeys(("status", "severity", "component", "assignee"), WORD_LENGTH) | {"title": 300}


def not_found(public_id: str) -> NotFoundError:
    return NotFoundError(f"there is no bug {quoted(public_id)}")


def get_bug(public_id: str) -> Bug:
    try:
        return Bug.objects.get(key=ids.key_of(storable(public_id)))
    except Bug.DoesNotExist:
        raise not_found(public_id) from None


def values_of(bug: Bug) -> Values:
    return dict(bug.record.fields)


def sections_of(bug: Bug) -> dict[str, str]:
    """The text of each section that has any, by heading."""
    return record_fields.with_prefix(values_of(bug), SECTION)


def _field_name(name: str, values: Values) -> str:
    if name in values or name in ("title", *KEYS):
        return name
    if not name.startswith(SECTION):
        raise InputError(f"a bug has no field {quoted(name)}{suggest(name, ('title', *KEYS))}")
    heading = " ".join(storable(name).removeprefix(SECTION).split()).rstrip("#: ")
    if not 0 < len(heading) <= WORD_LENGTH:
        raise InputError(f"a section needs a heading of 1 to {WORD_LENGTH} characters")
    return SECTION + HEADINGS.get(heading.casefold(), heading)


def _with_whole_ids(items: list[str], had: list[str]) -> list[str]:
    """Turn `1593` or `#1593` into the id of that bug. What the record already had stays as it is written."""
    found = bugs_named(ids.split_names(items))
    result = []
    for item in items:
        if item in had:
            result.append(item)
            continue
        for name in ids.split_names([item]):
            result.append(found[name].public_id if name in found else ids.spelled_out(name))
    return list(coerce("related", result))


def checked(changes: Mapping[str, object], values: Values) -> Values:
    """Check what a person gave, and turn it into the values of fields."""
    result: Values = {}
    for given, raw in changes.items():
        name = _field_name(given, values)
        value = result[name] = coerce(name, raw)
        if value == values.get(name):
            continue
        if name == "related":
            result[name] = _with_whole_ids(value, values.get(name, []))
        if name == "title" and not value:
            raise InputError("a bug needs a title")
        if name in _LENGTHS and len(value) > _LENGTHS[name]:
            raise InputError(f"the {name} is longer than the limit of {_LENGTHS[name]} characters")
        if name in DATES and value and not read_date(value):
            raise InputError(f"{name} must be a date such as 2026-09-24, not {quoted(value)}")
    if any(name.startswith((SECTION, EXTRA)) or len(as_text(name, result[name])) > 1000 for name in result):
        whole = {name: value for name, value in (values | result).items() if value}
        if len(whole) > record_fields.MAX_ITEMS:
            raise InputError(f"the record has more fields than the limit of {record_fields.MAX_ITEMS:,}")
        check_size(len(lay_out("", whole).encode()), "the record", MAX_RECORD_BYTES)
    return result


def assignee_meant(typed: str, actor: Actor) -> str:
    """Turn `me`, `@bob` or `Bob` into the account's name. Any other text stays, since an assignee needs no account."""
    if actor.via not in (Via.PAGE, Via.API):
        return typed
    name = typed.removeprefix("@")
    if account := User.objects.filter(username__anycase=name).first():
        return account.username
    return actor.name if name.casefold() == "me" else name


def _resolved(changes: Values, values: Values, public_id: str, actor: Actor) -> Values:
    """Resolve a new assignee, and refuse to relate a bug to itself."""
    added = set(changes.get("related", ())) - set(values.get("related", ()))
    if ids.key_of(public_id) in map(ids.key_of, added):
        raise InputError("a bug cannot be related to itself")
    if changes.get("assignee") and changes["assignee"] != values.get("assignee"):
        return changes | {"assignee": assignee_meant(changes["assignee"], actor)}
    return changes


@transaction.atomic
def create_bug(
    actor: Actor,
    *,
    title: str,
    sections: Mapping[str, str] | None = None,
    public_id: str | None = None,
    **fields: object,
) -> Bug:
    """Store a new bug. Without an id, the bug gets the highest number + 1."""
    now = timezone.now()
    given = {
        "title": title,
        "status": "open",
        "status_updated": now.date(),
        "timestamp": write_date(now),
        "last_seen": write_date(now),
        "occurrences": 1,
        **fields,
        **{SECTION + heading: text for heading, text in (sections or {}).items()},
    }
    values = checked(given, {})
    public_id = claim_id(public_id)
    values = {name: value for name, value in _resolved(values, {}, public_id, actor).items() if value}
    if "duplicate_of" in values:
        values |= {"duplicate_of": marking.original_named(values["duplicate_of"]).public_id, "status": "duplicate"}
    draft = Draft.new(public_id, values, actor, "created")
    store([draft])
    if "scenarios" in values:
        scenarios_chosen.send(draft.bug, values["scenarios"], actor)
    return draft.bug


def draft_of(bug: Bug) -> Draft:
    """Load a bug afresh, with its record."""
    return drafts_of(Bug.objects.filter(pk=bug.pk))[0]


def stamp_status(draft: Draft, changes: Values, look_up: marking.LookUp = marking.original_named) -> Values:
    """Add to a change of status its `status_updated` and `duplicate_of`, and let it answer earlier occurrences."""
    changes = marking.with_status_to_match(draft, changes, look_up)
    if "status" not in changes or (changes["status"] or None) == draft.values.get("status"):
        return changes
    draft.seen_again = False
    return changes | {"status_updated": changes.get("status_updated") or str(timezone.now().date())}


@transaction.atomic
def edit_bug(bug: Bug, changes: Mapping[str, object], actor: Actor, *, seen: Mapping[str, object] | None = None) -> Bug:
    """Set fields, a section as `section:Heading`, and refresh `bug`.

    `seen` holds the values that the person had before them; if one has moved since, nothing is changed.
    """
    draft = draft_of(bug)
    wanted = _resolved(checked(changes, draft.values), draft.values, draft.bug.public_id, actor)
    current = draft.values
    if "scenarios" in wanted:
        current = current | {"scenarios": scenario_slugs(draft.bug)}
    for given, before in (seen or {}).items():
        name = _field_name(given, current)
        now = coerce(name, current.get(name))
        if name in wanted and (now or None) not in (coerce(name, before) or None, wanted[name] or None):
            shown = as_text(name, now) or (UNKNOWN if name in ("status", "severity") else "")
            raise StaleError(f"someone else changed the {label_of(name)} meanwhile, to {quoted(shown)}")
    if "scenarios" in wanted and set(wanted["scenarios"]) == set(current["scenarios"]):
        del wanted["scenarios"]
    elif "scenarios" in wanted:
        scenarios_chosen.send(draft.bug, wanted["scenarios"], actor)
        # Scenarios also link themselves, so the timeline starts from the links and not from the record.
        draft.values = current
    draft.apply(stamp_status(draft, wanted), actor)
    store([draft])
    bug.refresh_from_db()
    return bug


def scenario_slugs(bug: Bug) -> list[str]:
    return list(bug.scenarios.order_by("slug").values_list("slug", flat=True))


@transaction.atomic
def mark_seen(bug: Bug, actor: Actor) -> Bug:
    draft = draft_of(bug)
    draft.seen_again = True
    count = draft.values.get("occurrences", 1) + 1
    draft.apply({"occurrences": count, "last_seen": write_date(timezone.now())}, actor)
    store([draft])
    bug.refresh_from_db()
    return bug


def add_comment(bug: Bug, text: str, actor: Actor) -> BugEvent:
    if not text.strip():
        raise InputError("a comment needs some text")
    if len(text) > MAX_COMMENT:
        raise InputError(f"the comment is longer than the limit of {MAX_COMMENT:,} characters")
    return log_event(bug, actor, "commented", new=text.strip())
