"""The forms for every key of a step, and for how a scenario is run."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

from django import forms
from django.http import QueryDict

from scenarios.cluster import Document, Match, Order, Spacing, Step, Units
from scenarios.cluster.steps import MAX_REPEAT
from scenarios.cluster.values import number_text
from scenarios.core.actor import Actor
from scenarios.errors import InputError, NotFoundError
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.library.views.editors import Editor
from scenarios.library.views.forms import LongText, by_rule, invalid
from scenarios.readers import steps
from scenarios.readers.masks import read_pattern
from scenarios.readers.scalars import read_name
from scenarios.readers.scenario_writer import write_scenario
from scenarios.runs.running import editing
from scenarios.runs.views.steps.page import link_to_step


class Lines(LongText):
    """A field with one text a line."""

    def __init__(self, read: Callable[[str], object], rows: int = 2, **options: Any) -> None:
        self.read = read
        super().__init__(rows, "mono", **options)

    def validate(self, value: str) -> None:
        for line in _lines(value):
            by_rule(self.read)(line)


def _lines(text: str) -> tuple[str, ...]:
    return tuple(line for line in text.split("\n") if line.strip())


def _names(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(line.strip().lower() for line in _lines(text)))


def _mono(read: Callable[[str], object], **options: Any) -> forms.CharField:
    widget = forms.TextInput({"class": "mono", "spellcheck": "false"})
    return forms.CharField(required=False, validators=[by_rule(read)], widget=widget, **options)


def _as_in_the_file(document: Document) -> dict[str, Any]:
    """The preview: the lines that the scenario file gets, less its format and slug."""
    lines = [line for line in write_scenario(document).splitlines()[2:] if line != "resources: []"]
    return {"command": "In the scenario file", "text": "\n".join(lines) or "# Nothing: all is as usual."}


class FoldedForm(forms.Form):
    """A form that shows its `usual` fields and those that are in use, and folds the others away.

    `unset` has the value of each field that is not empty when it is out of use.
    """

    usual: tuple[str, ...]
    unset: ClassVar[dict[str, str]]

    def folded_fields(self) -> list[forms.BoundField]:
        return [each for each in self if each.name not in self.usual and not each.errors and not self._is_set(each)]

    def visible_fields(self) -> list[forms.BoundField]:
        folded = self.folded_fields()
        return [each for each in super().visible_fields() if each not in folded]

    def _is_set(self, field: forms.BoundField) -> bool:
        value = field.value()
        return value is not None and value is not False and str(value) not in ("", self.unset.get(field.name))


class StepForm(FoldedForm):
    usual = ("run", "expect", "silent", "contains", "lacks", "masks")
    unset: ClassVar[dict[str, str]] = {"units": Units.BOTH}

    run = _mono(steps.read_typed_line, label="Command")
    expect = LongText(6, "mono", label="Its whole output", help_text="A line ... stands for any lines, or none.")
    silent = forms.BooleanField(required=False, label="It must print nothing")
    contains = Lines(steps.read_sought_text, label="Some line has", help_text="One text a line.")
    lacks = Lines(steps.read_sought_text, label="No line has", help_text="One text a line.")
    masks = Lines(read_pattern, help_text="One regular expression a line, for times and ids that may differ.")
    exact_spacing = forms.BooleanField(required=False, label="Spacing counts")
    any_order = forms.BooleanField(required=False, label="Its lines may come in any order")
    match = forms.ChoiceField(
        required=False,
        label="Judge its values",
        help_text="For info worker and info resource, in whatever layout they print.",
        choices=[("", "no"), (Match.VALUES, "values: the scenario's own"), (Match.FORMAT, "format: any, if right")],
    )
    units = forms.ChoiceField(required=False, label="Units mode", choices=[(mode, mode) for mode in Units])
    bug = forms.ChoiceField(required=False, label="Speaks for")
    known_open = forms.BooleanField(required=False, label="Known open: it is expected to differ for now")
    timeout = _mono(steps.read_seconds, label="Time-out in seconds")
    prompt = _mono(steps.read_prompt, strip=False, label="Another prompt that follows", help_text="Such as (y or n)")
    logs = Lines(steps.read_sought_text, label="Some log line has", help_text="One text a line.")
    within = _mono(steps.read_seconds, label="Seconds to wait", help_text="The step is tried again until it holds.")
    program = _mono(steps.read_program_name, help_text="A program of xceweb.toml, if not the scenario's.")
    stdin = LongText(2, "mono", label="A command's input")
    stderr = LongText(2, "mono", label="A command's whole standard error")
    no_stderr = forms.BooleanField(required=False, label="Its standard error must be empty")
    exit_code = forms.IntegerField(required=False, min_value=0, max_value=255, label="A command's exit code")

    def __init__(self, document: Document, step: Step, data: QueryDict | None) -> None:
        initial = {
            **{name: getattr(step, name) for name in ("run", "units", "bug", "known_open", "prompt")},
            **{name: getattr(step, name) for name in ("program", "stdin", "exit_code")},
            **{name: "\n".join(getattr(step, name)) for name in ("contains", "lacks", "logs", "masks")},
            **{name: number_text(getattr(step, name)) for name in ("timeout", "within") if getattr(step, name)},
            "stderr": step.stderr or "",
            "no_stderr": step.stderr == "",
            "expect": step.expect or "",
            "silent": step.expect == "",
            "exact_spacing": step.spacing is Spacing.EXACT,
            "any_order": step.order is Order.ANY,
            "match": step.match or "",
        }
        super().__init__(data, initial={"timeout": "", "within": ""} | initial)
        # The spaces before a line count only where the scenario's file has given it some.
        self.fields["run"].strip = not step.indent  # type: ignore[attr-defined]
        bugs = dict.fromkeys(filter(None, [*document.bugs, step.bug]))
        self.fields["bug"].choices = [("", "all of the scenario's bugs"), *((bug, bug) for bug in bugs)]  # type: ignore[attr-defined]

    def clean(self) -> None:
        if self.errors:
            return
        for output, tick in (("expect", "silent"), ("stderr", "no_stderr")):
            if self.cleaned_data[tick] and self.cleaned_data[output].strip():
                self.add_error(tick, "It has an output above. Remove that, or this tick.")
                return
        try:
            steps.check_step(self.step())
        except InputError as error:
            self.add_error("match" if self.cleaned_data["match"] else "within", invalid(error))

    def _output(self, name: str, tick: str) -> str | None:
        """Return an expected output: empty if the tick asks for none, and None if it is not judged."""
        text: str = self.cleaned_data[name]
        if text.strip():
            if name in self.changed_data:
                return text.rstrip("\n") + "\n"
            return text
        if self.cleaned_data[tick]:
            return ""
        return None

    def step(self) -> Step:
        given = self.cleaned_data
        match, units = None, Units.BOTH
        if given["match"]:
            match = Match(given["match"])
            units = Units(given["units"] or Units.BOTH)
        timeout, within = (steps.read_seconds(given[name]) if given[name] else None for name in ("timeout", "within"))
        return Step(
            run=steps.read_indented_line(given["run"]),
            expect=self._output("expect", "silent"),
            contains=_lines(given["contains"]),
            lacks=_lines(given["lacks"]),
            spacing=Spacing.EXACT if given["exact_spacing"] else Spacing.ANY,
            order=Order.ANY if given["any_order"] else Order.EXACT,
            match=match,
            units=units,
            masks=_lines(given["masks"]),
            bug=given["bug"],
            known_open=given["known_open"],
            timeout=timeout,
            prompt=given["prompt"],
            program=given["program"].lower(),
            stdin=given["stdin"],
            stderr=self._output("stderr", "no_stderr"),
            exit_code=given["exit_code"],
            within=within,
            logs=_lines(given["logs"]),
        )


class StepEditor(Editor[StepForm]):
    """Edits a step, whose name is its number, from 1."""

    noun, return_to = "step", "steps"

    @property
    def index(self) -> int | None:
        if not self.name:
            return None
        if not (self.name.isdecimal() and len(self.name) < 10 and 0 < int(self.name) <= len(self.document.steps)):
            raise NotFoundError("there is no such step")
        return int(self.name) - 1

    def at_its_place(self, address: str) -> str:
        path, _, query = address.partition("?")
        return path + link_to_step(int(self.name or len(self.document.steps) + 1), QueryDict(query))

    def name_in(self, newest: ScenarioVersion) -> str | None:
        if self.index is None:
            return None
        place = editing.follow_step(self.version, newest, self.index)
        if place is None:
            return None
        return str(place + 1)

    def form(self, data: QueryDict | None) -> StepForm:
        step = Step("")
        if self.index is not None:
            step = self.document.steps[self.index]
        form = StepForm(self.document, step, data)
        form.fields["run"].required = self.index is None
        return form

    def preview(self, form: StepForm) -> dict[str, Any]:
        return _as_in_the_file(Document("preview", steps=(form.step(),)))

    def save(self, form: StepForm | None, agreed: str, actor: Actor) -> None:
        if self.index is None:
            if form:
                editing.add_steps(self.version, [form.step()], None, actor)
        elif form:
            editing.replace_step(self.version, self.index, form.step(), actor)
        else:
            editing.replace_step(self.version, self.index, None, actor)  # With no form, the step is removed.


class RunningForm(FoldedForm):
    usual = ("args", "exit_code", "known_open", "masks")
    unset: ClassVar[dict[str, str]] = {"repeat": "1"}

    args = Lines(str, label="Arguments", help_text="One a line. They are added to the program's own.")
    exit_code = forms.IntegerField(min_value=0, max_value=255, label="Exit code")
    known_open = forms.BooleanField(required=False, label="Known open: it may fail, crash or time out for now")
    masks = Lines(read_pattern, help_text="For every step. One regular expression a line.")
    ignore = Lines(read_pattern, label="Log lines to ignore", help_text="One regular expression a line.")
    own_errors = forms.BooleanField(required=False, label="Tell a failed set-up by these patterns, not the project's")
    errors_text = Lines(read_pattern, label="Patterns of errors", help_text="One regular expression a line.")
    crashes = Lines(steps.read_sought_text, label="Signatures of its bugs' crashes", help_text="One a line.")
    program = _mono(steps.read_program_name, help_text="A program of xceweb.toml, if not its default.")
    services = Lines(steps.read_program_name, help_text="Programs that run beside the steps. One a line.")
    variants = Lines(read_name, label="Only in these variants", help_text="One a line, such as asan.")
    repeat = forms.IntegerField(required=False, min_value=1, max_value=MAX_REPEAT, label="Number of plays")

    def __init__(self, document: Document, data: QueryDict | None) -> None:
        initial = {
            **{name: "\n".join(getattr(document, name)) for name in ("args", "masks", "ignore", "crashes")},
            **{name: "\n".join(getattr(document, name)) for name in ("services", "variants")},
            "program": document.program,
            "repeat": document.repeat,
            "exit_code": document.exit_code,
            "known_open": document.known_open,
            "own_errors": document.errors is not None,
            "errors_text": "\n".join(document.errors or ()),
        }
        super().__init__(data, initial=initial)
        self.before = document

    def document(self) -> Document:
        given = self.cleaned_data
        errors: tuple[str, ...] | None = _lines(given["errors_text"])
        if not errors and not given["own_errors"]:
            errors = None  # The project's patterns apply.
        # Lines cannot show an empty argument, so those that were not touched stay as they are.
        names = [name for name in ("args", "masks", "ignore", "crashes") if name in self.changed_data]
        return replace(
            self.before,
            exit_code=given["exit_code"],
            known_open=given["known_open"],
            errors=errors,
            program=given["program"].lower(),
            services=_names(given["services"]),
            variants=_names(given["variants"]),
            repeat=given["repeat"] or 1,
            **{name: _lines(given[name]) for name in names},  # type: ignore[arg-type]
        )


class RunningEditor(Editor[RunningForm]):
    heading, return_to = "How it is run", "steps"

    def __init__(self, version: ScenarioVersion, query: QueryDict) -> None:
        super().__init__(version, QueryDict())

    def form(self, data: QueryDict | None) -> RunningForm:
        return RunningForm(self.document, data)

    def preview(self, form: RunningForm) -> dict[str, Any]:
        edited = form.document()
        return _as_in_the_file(Document("preview", **{key: getattr(edited, key) for key in editing.RUNNING_KEYS}))

    def save(self, form: RunningForm | None, agreed: str, actor: Actor) -> None:
        assert form
        editing.save_running(self.version, form.document(), actor)
