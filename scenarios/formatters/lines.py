"""A printed line that knows its fields, so the table, the text, the diff and the API cannot disagree."""

from enum import StrEnum
from typing import NamedTuple

Fields = tuple[tuple[str, str], ...]


class Role(StrEnum):
    HEADING = "heading"
    VALUE = "value"
    METADATA = "metadata"
    NOTE = "note"


class Line(NamedTuple):
    """One printed line that knows its fields. `lead` is what stands before the `key=text` fields, indent included."""

    role: Role
    lead: str
    fields: Fields = ()
    worker: str = ""
    resource: str = ""

    @property
    def text(self) -> str:
        return self.lead + fields_text(self.fields)


def fields_text(fields: Fields) -> str:
    return " ".join([f"{key}={text}" for key, text in fields])
