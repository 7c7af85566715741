"""The pieces of a bug page that are edited in place."""

from dataclasses import dataclass, field
from html import escape
from typing import Any
from urllib.parse import quote

from django.utils.safestring import SafeString

from scenarios.bugs.models import Bug
from scenarios.core.accounts import assignable_names
from scenarios.library.models.scenarios import Scenario
from scenarios.records import ids, sections
from scenarios.records.fields import SECTION, SEVERITIES, STATUSES, UNKNOWN, Values, as_text, label_of

FACTS = ("status", "status_note", "severity", "component", "assignee", "tags", "files", "related", "scenarios")
FOLLOWERS = "#bug-state,#bug-notices,#bug-record,#fix-answer,#guards,#gitea-panel,#timeline"
_LABELS = {"fixed_by": "Fixed by", "status_note": "Note"}
_CHOICES = {"status": STATUSES, "severity": SEVERITIES}
_HELP = {
    "tags": "Separate them with commas.",
    "related": "Ids, separated by commas.",
    "tests": "One a line. The last part of a name will do, such as test_kill_releases_slots.",
    "fixed_by": "The id of the commit that fixed it. A proof at another commit is dropped.",
    "files": "One a line. A note goes in parentheses.",
}


@dataclass
class Part:
    name: str
    value: Any
    # What the page shows, where that is more than the value.
    shown: Any = None
    form: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.is_section = self.name.startswith(SECTION)
        if self.is_section:
            self.dom_id = f"part-{ids.digest(self.name)}"
            self.label = label_of(self.name)
        else:
            self.dom_id = f"part-{self.name}"
            self.label = _LABELS.get(self.name, self.name.title())

    def swaps(self) -> SafeString:
        """Return the htmx attributes of the part.

        It swaps only itself and what follows from it, so that other open forms keep what was typed.
        """
        others = FOLLOWERS
        if self.name == "scenarios":
            others += ",#bug-scenarios"
        elif self.name == "status":
            others += ",#fix-proof"
        elif self.name == "assignee":
            others += ",#bug-watch"
        return SafeString(
            f'id="{self.dom_id}" data-part hx-target="this" hx-select="#{self.dom_id}" hx-swap="outerHTML"'
            f' hx-select-oob="{others}"'
        )

    def edit_link(self) -> SafeString:
        """Return the attributes of the link that edits the part. The address is relative to the bug's page."""
        query = f"?edit={quote(self.name, safe='')}"
        return SafeString(
            f'href="{query}#{self.dom_id}" hx-get="{query}" aria-label="Edit {escape(self.label.lower())}"'
        )

    def open(self, typed: list[str] | None = None, error: str = "", moved: bool = False) -> None:
        """Show the part as a form. That has seen the present value, so saving after a refusal is a choice."""
        seen = as_text(self.name, self.value)
        if not seen and self.name in _CHOICES:
            seen = UNKNOWN
        text, ticked = seen, self.value
        if typed is not None:
            text, ticked = "\n".join(typed), typed
        self.form = {"seen": seen, "text": text, "error": error, "moved": moved, "help": _HELP.get(self.name)}
        if self.name in _CHOICES:
            self.form["choices"] = dict.fromkeys([*_CHOICES[self.name], UNKNOWN, seen, text])
        elif self.name == "scenarios":
            slugs = Scenario.objects.filter(archived=False).values_list("slug", flat=True)
            self.form["boxes"] = {slug: slug in ticked for slug in sorted({*slugs, *self.value})}
        elif self.name == "component":
            components = Bug.objects.exclude(component="").values_list("component", flat=True)
            self.form["suggestions"] = components.order_by("component").distinct()[:200]
        elif self.name == "assignee":
            self.form["suggestions"] = assignable_names()
        elif self.is_section:
            self.form["rows"] = _rows_for(text, least=8)
        elif self.name in ("files", "status_note", "tests"):
            self.form["rows"] = _rows_for(text, least=4)


def _rows_for(text: str, least: int) -> int:
    """Count the rows that a text's box needs, allowing for lines that wrap."""
    needed = text.count("\n") + len(text) // 100 + 2
    return min(max(needed, least), 24)


def parts_of(values: Values) -> dict[str, Part]:
    """Return the editable parts of a bug's page, by name.

    The usual sections are there even when empty; any others follow them.
    """
    names = ["title", "tests", "fixed_by", *FACTS, *(SECTION + name for name in sections.NAMES)]
    names += [name for name in values if name.startswith(SECTION)]
    return {name: Part(name, values.get(name, "")) for name in dict.fromkeys(names)}
