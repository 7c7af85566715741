"""Titles that were cut short, and the sentence that they were cut from."""

import re

from scenarios.records.fields import DESCRIPTION, Values, headline

LONGEST_SENTENCE = 1000
_CUT_MARKS = ("…", "...")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
# Code and brackets are matched only so that a full stop inside them is passed over.
_LANDMARKS = re.compile(r"`[^`]*`|\([^()]*\)|(?P<stop>[.!?][\"'”’)]*(?= |$)|[。！？])")
_ABBREVIATIONS = ("e.g.", "i.e.", "vs.", "cf.", "approx.", "incl.")


def first_paragraph(text: str) -> str:
    """Return the start of a text's first paragraph, on one line."""
    paragraph = _BLANK_LINE.split(text.lstrip()[: LONGEST_SENTENCE * 2], maxsplit=1)[0]
    return " ".join(paragraph.split())


def title_of(values: Values) -> str:
    return str(values.get("title") or headline(values.get(DESCRIPTION, "")))


def whole_sentence(values: Values) -> str:
    """Complete a title that was cut short, from the description. Return "" for any other title."""
    title = title_of(values)
    if not title.endswith(_CUT_MARKS):
        return ""
    kept = title.rstrip("…. ")
    paragraph = first_paragraph(values.get(DESCRIPTION, ""))
    if not kept or not paragraph.startswith(kept):
        return ""
    sentence = headline(paragraph[: _end_of_sentence(paragraph, len(kept))], LONGEST_SENTENCE)
    if sentence == title:
        return ""  # The dots are the author's own.
    return sentence


def _end_of_sentence(paragraph: str, start: int) -> int:
    for found in _LANDMARKS.finditer(paragraph):
        if not found["stop"] or found.end() <= start:
            continue
        last_word = paragraph[: found.end()].rpartition(" ")[2].lstrip("(").lower()
        if last_word not in _ABBREVIATIONS and not last_word.endswith("..."):
            return found.end()
    return len(paragraph)
