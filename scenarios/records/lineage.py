"""Comparing a file with its earlier texts. Imports take their base from `ancestry`, not from `likely_base`."""

from collections.abc import Sequence

from scenarios.records.fields import Values

# Equal to no value, so that a merge turns any difference in the field into a conflict.
_UNSURE = object()


def differences(one: Values, other: Values) -> set[str]:
    """A status and its date count as one field."""
    names = {name for name in one | other if one.get(name) != other.get(name)}
    if "status_updated" in names:
        names.remove("status_updated")
        names.add("status")
    return names


def likely_base(versions: Sequence[Values], theirs: Values) -> Values:
    """What the nearest versions agree on. One is ruled out if another explains `theirs` with only some of its edits."""
    edits = [differences(version, theirs) for version in versions]
    nearest = []
    for version, own in zip(versions, edits, strict=True):
        if not any(other < own for other in edits):
            nearest.append(version)
    # The date tells which status a person had before them, and it moves only when the status does.
    dated = (
        [each for each in nearest if each.get("status_updated") == theirs.get("status_updated")]
        or [each for each in nearest if each.get("status") != theirs.get("status")]
        or nearest
    )
    all_fields: Values = {}
    for version in nearest:
        all_fields |= version
    base: Values = {}
    for name in all_fields:
        if name == "status":
            base[name] = _agreed(name, dated)
        else:
            base[name] = _agreed(name, nearest)
    return {name: value for name, value in base.items() if value}


def _agreed(name: str, versions: Sequence[Values]) -> object:
    first, *others = (version.get(name) for version in versions)
    if all(other == first for other in others):
        return first
    return _UNSURE


def is_cut_short(text: str, values: Values, whole: str, had: Values) -> bool:
    """Whether a text is the beginning of `whole`, ending where no person who deletes a part would end it."""
    lost = had.keys() - values.keys()
    if not lost or not whole.startswith(text):
        return False
    around_the_end = whole[len(text) - 1 : len(text) + 1]
    ends_within_a_line = "\n" not in around_the_end and "\r" not in around_the_end
    return "title" in lost or ends_within_a_line
