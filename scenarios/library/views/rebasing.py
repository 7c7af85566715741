"""After a conflict: the form of the newest version, with this person's own changes on top."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict

from scenarios.library.views.forms import WordList
from scenarios.merging import merge_items, merge_text
from scenarios.text import quoted

# Theirs is in the form itself; a note only has to point at it.
_LONGEST_NOTE = 120


class Rebased(NamedTuple):
    """A form that has been moved to a newer version.

    `notes` say what the others changed, and what became of any typing that had no place.
    """

    form: forms.Form
    notes: list[str]


def untouched(form: forms.Form) -> QueryDict:
    """What a browser would send for the form as it opens."""
    data = QueryDict(mutable=True)
    for field in form:
        data.setlist(field.name, _texts(field.initial))
    return data


def rebase(
    typed: forms.Form, newest_form: Callable[[QueryDict | None], forms.Form], renamed: Mapping[str, str]
) -> Rebased:
    """Carry what was typed over to the newest version's form.

    `renamed` has the new name of each field whose name has changed.
    """
    newest = newest_form(None)
    data = untouched(newest)
    notes = []
    for field in typed:
        is_changed_here = field.name in typed.changed_data
        yours = _texts(field.data)
        name = renamed.get(field.name, field.name)
        if name not in newest.fields:
            if is_changed_here and any(yours):
                notes.append(f"There is no {field.label} any more; you had typed “{', '.join(yours)}”")
            continue

        base, theirs = _texts(field.initial), data.getlist(name)
        label = newest[name].label
        if name != field.name and is_changed_here:
            notes.append(f"{field.label} is now called {label}")
        if theirs != base:
            notes.append(_what_changed(label, theirs))
        if is_changed_here and theirs != base:
            yours, clashed = _merged(field.field, base, yours, theirs)
            if clashed:
                notes.append(f"You both rewrote a passage of {label}: it is there twice, between <<<<<<< and >>>>>>>")
        if is_changed_here:
            data.setlist(name, yours)
    return Rebased(newest_form(data), notes)


def _texts(value: Any) -> list[str]:
    if value is None or value is False:
        return []
    values = value if isinstance(value, list | tuple) else [value]
    return [str(each).replace("\r\n", "\n") for each in values]


def _what_changed(label: object, theirs: list[str]) -> str:
    text = ", ".join(theirs)
    if len(text) > _LONGEST_NOTE:
        return f"{label} has changed; it starts {quoted(text)}"
    return f"{label} is now “{text}”"


def _merged(field: forms.Field, base: list[str], yours: list[str], theirs: list[str]) -> tuple[list[str], bool]:
    """Merge two people's changes to one field.

    Lists and long texts have room for both. Of a single value, yours stays and theirs is in the notes.
    """
    if isinstance(field, forms.MultipleChoiceField):
        return merge_items(base, yours, theirs), False
    texts = ["".join(side) for side in (base, yours, theirs)]
    if isinstance(field, WordList):
        return [", ".join(merge_items(*map(field.words, texts)))], False
    if isinstance(field.widget, forms.Textarea):
        text, clashed = merge_text(*texts)
        return [text], clashed
    return yours, False
