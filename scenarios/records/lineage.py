"""Comparing a file with its earlier texts. Imports take their base from `ancestry`, not from `likely_base`."""

from collections.abc import Sequence

from scenarios.records.fields import Values

# Equal to no value, so that a merge turns any difference in the field into a conflict.
_UNSURE = object()


def differences(one: Values, other: Values) -> set[str]:
    """A status and its date count as one field."""
    names = (name for name in one | other if one.get(name) != other.get(name))
    return {"status" if name == "status_updated" else name for name in names}


def likely_base(versions: Sequence[Values], theirs: Values) -> Values:
    """What the nearest versions agree on. One is ruled out if another explains `theirs` with only some of its edits."""
    edits = [differences(version, theirs) for version in versions]
    nearest = [each for each, own in zip(versions, edits, strict=True) if not any(other < own for other in edits)]
    # The date tells which status a person had before them, and it moves only when the status does.
    dated = (
        [each for each in nearest if each.get("status_updated") == theirs.get("status_updated")]
        or [each for each in nearest if each.get("status") != theirs.get("status")]
        or nearest
    )
    base: Values = {}
    for name in dict.fromkeys(name for each in nearest for name in each):
        first, *others = (each.get(name) for each in (dated if name == "status" else nearest))
        base[name] = first if all(other == first for other in others) else _UNSURE
    return {name: value for name, value in base.items() if value}


def is_cut_short(text: str, values: Values, whole: str, had: Values) -> bool:
    """Whether a text is the beginning of `whole`, ending where no person who deletes a part would end it."""
    if not whole.startswith(text) or not (lost := had.keys() - values.keys()):
        return False
    return "title" in lost or not {"\n", "\r"} & set(whole[len(text) - 1 : len(text) + 1])
