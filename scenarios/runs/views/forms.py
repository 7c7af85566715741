"""The forms that take a capture or a sign-off."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from scenarios.core.views.base import Request
from scenarios.errors import UserError
from scenarios.readers.scalars import MAX_NAME
from scenarios.runs.models.runs import Decision
from scenarios.runs.signoffs import MAX_SCREENSHOT_BYTES, MAX_SCREENSHOTS, Statement
from scenarios.text import MEGABYTE, decode, read_stream


@contextmanager
def errors_on(form: forms.Form, field: str | None = None) -> Iterator[None]:
    """Put any refusal that is raised within onto the form, which keeps what was typed."""
    try:
        yield
    except UserError as error:
        form.add_error(field, str(error) if field else error.sentence)


def code_field(rows: int, placeholder: str = "", **options: Any) -> forms.CharField:
    attributes = {"rows": rows, "class": "mono", "spellcheck": "false", "wrap": "off", "placeholder": placeholder}
    return forms.CharField(required=False, strip=False, widget=forms.Textarea(attributes), **options)


def build_field(help_text: str = "A version or a commit. A new name counts as the latest build.") -> Any:
    widget = forms.TextInput({"list": "recent-builds", "autocomplete": "off"})
    return forms.CharField(max_length=MAX_NAME, widget=widget, help_text=help_text)


class CaptureForm(forms.Form):
    text = code_field(14, "(sim) info worker all\n…", label="What the build printed")
    file = forms.FileField(required=False, allow_empty_file=True, label="Or upload it")

    def clean(self) -> None:
        upload, pasted = self.cleaned_data.get("file"), self.cleaned_data.get("text", "").strip()
        if upload and pasted:
            self.add_error("file", "There is pasted text as well. Give one or the other.")
        elif not upload and not pasted:
            self.add_error("text", "Paste what the build printed, or choose a file.")

    def capture(self) -> tuple[str, str]:
        """The text, and what to call it in a message. A browser sends every line break as CRLF."""
        if upload := self.cleaned_data["file"]:
            return decode(read_stream(upload, upload.name), upload.name), upload.name
        return self.cleaned_data["text"].replace("\r\n", "\n"), "the capture"


class RunForm(CaptureForm):
    build = build_field()
    expect_fail = forms.BooleanField(
        required=False,
        label="This is an old build, expected to fail",
        help_text="It is kept as the “before”, and regresses nothing.",
    )


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class SignOffForm(forms.Form):
    verdict = forms.ChoiceField(choices=Decision, widget=forms.RadioSelect)
    note = forms.CharField(required=False, max_length=10_000, widget=forms.Textarea({"rows": 2}))
    screenshots = forms.Field(
        required=False,
        widget=ManyFiles({"accept": "image/png,image/jpeg", "multiple": True}),
        help_text=f"Optional: up to {MAX_SCREENSHOTS}, PNG or JPEG, {MAX_SCREENSHOT_BYTES // MEGABYTE} MB each.",
    )

    def statement(self, request: Request) -> Statement:
        uploads = request.FILES.getlist("screenshots")[: MAX_SCREENSHOTS + 1]
        screenshots = [(upload.name or "", upload.read(MAX_SCREENSHOT_BYTES + 1)) for upload in uploads]
        given = self.cleaned_data
        return Statement(Decision(given["verdict"]), given["note"], given.get("reason", ""), screenshots)
