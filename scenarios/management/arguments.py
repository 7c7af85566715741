"""What commands' arguments mean. It loads no Django, so that the plain commands can use it."""

import os


def names_a_file(scenario: str) -> bool:
    """Whether a SCENARIO argument is a file. A slug holds neither a dot nor a slash."""
    return "." in scenario or "/" in scenario or os.path.isfile(scenario)  # noqa: PTH113
