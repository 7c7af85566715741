"""Forms for the values of a worker and of the pool: three inputs for each definition."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from django import forms

from scenarios.cluster import Definition, ValType, Value, Worker
from scenarios.errors import InputError
from scenarios.library.views.forms import invalid
from scenarios.readers.name_ranges import expand_name
from scenarios.readers.scalars import implied_wire, read_value, typeable

PARTS = ("value", "used", "wire")


class ValueRow(NamedTuple):
    definition: Definition
    value: forms.BoundField
    used: forms.BoundField
    wire: forms.BoundField


def field_names(resource: str) -> list[str]:
    return [f"{part}-{quote(resource, safe='')}" for part in PARTS]


def _names(definition: Definition) -> list[str]:
    return field_names(definition.name)


def _initial(definition: Definition, value: Value | None) -> tuple[str, str, str]:
    """What the inputs for the value, `used` and the wire tag start with."""
    if value is None:
        return "", "", ""
    if value.number is None:
        # A one-line input drops line breaks; the stored text is kept unless it is edited.
        text = value.text.replace("\r", "").replace("\n", "")
    else:
        text = typeable(definition, value.number)
    used = ""
    if value.used_text:
        used = typeable(definition, value.used)
    # An empty string needs its tag, or it would be taken for "not reported".
    if text and value.wire == implied_wire(definition, value):
        return text, used, ""
    return text, used, value.wire


def _value_widget(definition: Definition, text: str) -> forms.Widget:
    if definition.valtype is ValType.BOOLEAN:
        options = dict.fromkeys(["true", "false", text or "true"])
        return forms.Select(choices=[("", "not reported"), *((each, each) for each in options)])
    hint = "such as 19.26 GB" if definition.scale else "not reported"
    return forms.TextInput({"placeholder": hint, "class": "mono", "autocomplete": "off"})


class ValuesForm(forms.Form):
    def __init__(
        self, definitions: Sequence[Definition], stored: Mapping[str, Value], *args: Any, **options: Any
    ) -> None:
        super().__init__(*args, **options)
        self.definitions, self.stored = definitions, stored
        self.values: dict[str, Value] = {}
        for definition in definitions:
            texts = _initial(definition, stored.get(definition.name))
            widgets = (
                _value_widget(definition, texts[0]),
                forms.TextInput({"placeholder": "0", "class": "mono", "autocomplete": "off"}),
                forms.TextInput({"placeholder": "auto", "class": "mono", "list": "wire-tags"}),
            )
            for part, name, text, widget in zip(PARTS, _names(definition), texts, widgets, strict=True):
                label = f"{definition.name} {part}"
                widget.attrs["aria-label"] = label
                self.fields[name] = forms.CharField(
                    required=False, strip=False, initial=text, widget=widget, label=label
                )

    def rows(self) -> Iterator[ValueRow]:
        return (ValueRow(each, *(self[name] for name in _names(each))) for each in self.definitions)

    def clean(self) -> None:
        changed = set(self.changed_data)
        for definition in self.definitions:
            names = _names(definition)
            value_field, used_field, _ = names
            stored = self.stored.get(definition.name)
            text, used, wire = (self.cleaned_data.get(name, "").strip() for name in names)
            if stored and value_field not in changed:
                text = stored.text
            try:
                if stored and not changed.intersection(names):
                    self.values[definition.name] = stored
                elif text or wire:
                    self.values[definition.name] = read_value(definition, text, used, wire)
                elif used and used_field in changed:
                    raise InputError("a used figure needs a value beside it")
            except InputError as error:
                if used and used_field in changed and value_field not in changed:
                    self.add_error(used_field, invalid(error))
                else:
                    self.add_error(value_field, invalid(error))


class WorkerForm(ValuesForm):
    name = forms.CharField(
        widget=forms.TextInput({"class": "mono"}),
        help_text="A list such as node[001-128],gpu1 makes one worker for each name, all with these values.",
    )

    def clean_name(self) -> list[str]:
        name = self.cleaned_data["name"]
        if "name" not in self.changed_data:
            return [name]  # A stored name that looks like a range is still one worker's.
        try:
            return expand_name(name)
        except InputError as error:
            raise invalid(error) from None

    def workers(self) -> list[Worker]:
        return [Worker(name, self.values) for name in self.cleaned_data["name"]]
