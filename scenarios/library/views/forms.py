"""Forms for a scenario's details, definitions and checks. They read text by the scenario file's own rules."""

import re
from collections.abc import Callable
from typing import Any

from django import forms

from scenarios.cluster import Check, Definition, Document, Flag, Match, Unit, Units, ValType
from scenarios.errors import InputError, UserError
from scenarios.readers import scalars
from scenarios.readers.scenario_file import read_command, read_mask


def invalid(error: UserError) -> forms.ValidationError:
    return forms.ValidationError(error.sentence)


def by_rule(read: Callable[[str], object]) -> Callable[[str], None]:
    def validate(text: str) -> None:
        try:
            read(text)
        except InputError as error:
            raise invalid(error) from None

    return validate


def _choices(values: Any) -> list[tuple[str, str]]:
    return [(str(value), str(value)) for value in values]


class LongText(forms.CharField):
    """A textarea whose lines end in line feeds, though browsers send them with CRLF."""

    def __init__(self, rows: int, css: str = "", **options: Any) -> None:
        super().__init__(required=False, strip=False, widget=forms.Textarea({"rows": rows, "class": css}), **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class WordList(forms.CharField):
    """A field for names on one line, separated by commas or spaces."""

    @staticmethod
    def words(text: str) -> list[str]:
        return re.findall(r"[^\s,]+", text)


def slug_field(**options: Any) -> forms.CharField:
    return forms.CharField(validators=[by_rule(scalars.read_slug)], **options)


class DetailsForm(forms.Form):
    title = forms.CharField(required=False)
    description = LongText(7, help_text="Markdown.")
    bugs = WordList(required=False, label="Linked bugs", help_text="Ids, separated by commas or spaces.")

    @staticmethod
    def initial_for(document: Document) -> dict[str, Any]:
        return {"title": document.title, "description": document.description, "bugs": ", ".join(document.bugs)}

    def clean_bugs(self) -> tuple[str, ...]:
        names = {name.casefold(): name for name in WordList.words(self.cleaned_data["bugs"])}
        for name in names.values():
            by_rule(scalars.read_name)(name)
        return tuple(names.values())


class NewScenarioForm(DetailsForm):
    slug = slug_field(help_text="Its permanent name in addresses and commands, such as big-host.")
    field_order = ["slug"]


class DefinitionForm(forms.Form):
    name = forms.CharField(validators=[by_rule(scalars.read_name)], help_text="Case-sensitive, as XCE prints it.")
    desc = forms.CharField(required=False, label="Description")
    valtype = forms.ChoiceField(choices=_choices(ValType), widget=forms.RadioSelect, initial=ValType.NUMERIC)
    flags = forms.MultipleChoiceField(
        choices=_choices(Flag),
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="GLOBAL or SHARED makes it cluster-wide. CONSUMABLE gives it a used figure.",
    )
    unit = forms.ChoiceField(
        choices=[("", "by its name"), *_choices(Unit)],
        required=False,
        help_text="By name, mem, tmp, maxmem, maxswap and maxtmp are bytes, and swp is megabytes.",
    )
    capacity = forms.ChoiceField(required=False, help_text="The resource that bounds a consumable's used figure.")
    interval = forms.IntegerField(min_value=0, max_value=scalars.MAX_INTERVAL, required=False)

    def __init__(self, document: Document, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["capacity"].choices = [("", "by its name"), *_choices(document.cluster.definitions_by_name)]  # type: ignore[attr-defined]

    @staticmethod
    def initial_for(definition: Definition) -> dict[str, Any]:
        return {name: getattr(definition, name) for name in DefinitionForm.base_fields} | {
            "flags": definition.flag_names
        }

    def definition(self) -> Definition:
        data = self.cleaned_data
        return Definition(
            name=data["name"],
            valtype=ValType(data["valtype"]),
            flags=frozenset(map(Flag, data["flags"])),
            desc=data["desc"],
            interval=data["interval"] or 0,
            unit=Unit(data["unit"]) if data["unit"] else None,
            capacity=data["capacity"],
        )


class CheckForm(forms.Form):
    command = forms.CharField(
        validators=[by_rule(read_command)],
        widget=forms.TextInput({"class": "mono", "placeholder": "info worker all"}),
        help_text="info worker, info resource or trace, with a name or all. Any other command needs a baseline.",
    )
    match = forms.ChoiceField(
        choices=[
            (Match.VALUES, "values: this scenario's own figures"),
            (Match.FORMAT, "format: any cluster, printed rightly"),
        ],
        widget=forms.RadioSelect,
        initial=Match.VALUES,
    )
    units = forms.ChoiceField(choices=_choices(Units), widget=forms.RadioSelect, initial=Units.BOTH, label="Units mode")
    bug = forms.ChoiceField(required=False, label="Speaks for")
    known_open = forms.BooleanField(required=False, label="Known open: it is expected to fail for now")
    baseline = LongText(5, "mono", help_text="Approved text, compared line by line.")
    masks = LongText(2, "mono", help_text="One regular expression a line, for times and ids that may differ.")

    def __init__(self, document: Document, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        bugs = dict.fromkeys(filter(None, [*document.bugs, self.initial.get("bug")]))
        self.fields["bug"].choices = [("", "all of the scenario's bugs"), *_choices(bugs)]  # type: ignore[attr-defined]

    @staticmethod
    def initial_for(check: Check) -> dict[str, Any]:
        return {name: getattr(check, name) for name in CheckForm.base_fields} | {"masks": "\n".join(check.masks)}

    def clean_masks(self) -> tuple[str, ...]:
        masks = tuple(line for line in self.cleaned_data["masks"].split("\n") if line.strip())
        for mask in masks:
            by_rule(read_mask)(mask)
        return masks

    def check(self) -> Check:
        data = self.cleaned_data
        baseline = self.initial.get("baseline")  # An empty box cannot tell an empty baseline from none.
        if "baseline" in self.changed_data:
            baseline = data["baseline"] or None
        return Check(**{**data, "match": Match(data["match"]), "units": Units(data["units"]), "baseline": baseline})
