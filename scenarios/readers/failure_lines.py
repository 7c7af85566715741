"""The one line of a failed test's text that says what went wrong."""

import re

# pytest quotes the test's source first, with its `assert`, and then marks the error with an E.
_PYTEST_ERROR = re.compile(r"^E {3,}(\S.*)", re.M)
_PLACE_IN_SOURCE = re.compile(r"\w\.[a-z]{1,4}:\d+:")
_COMPLAINT = re.compile(r"\b(?:assert|fail|error|panic|died\b|timeout\b|timed out\b|program ended\b)", re.I)


def telling_line(text: str) -> str:
    """Find the line in which a failed test complains, or else take its first.

    A test's ordinary output often comes before its complaint.
    """
    if marked := _PYTEST_ERROR.search(text):
        return marked[1].rstrip()
    lines = text.strip().split("\n")
    for line in lines:
        if line.startswith("=== "):  # Go only names the test here, and a name can have any word.
            continue
        if _PLACE_IN_SOURCE.search(line) or _COMPLAINT.search(line):
            return line.strip()
    return lines[0]
