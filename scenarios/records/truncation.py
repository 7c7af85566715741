"""Recognising a record's file that was cut short, as by a full disk."""

from scenarios.records.fields import Values


def is_cut_short(text: str, values: Values, whole: str, had: Values) -> bool:
    """Say whether a text is the beginning of `whole`, ending where no person who deletes a part would end it."""
    lost = had.keys() - values.keys()
    if not lost or not whole.startswith(text):
        return False
    around_the_end = whole[len(text) - 1 : len(text) + 1]
    ends_within_a_line = "\n" not in around_the_end and "\r" not in around_the_end
    return "title" in lost or ends_within_a_line
