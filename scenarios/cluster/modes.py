"""The ways in which a view is printed, and judged."""

from enum import StrEnum


class Units(StrEnum):
    """The REPL's units mode."""

    BOTH = "both"
    RAW = "raw"
    HUMAN = "human"


class Match(StrEnum):
    VALUES = "values"
    FORMAT = "format"
