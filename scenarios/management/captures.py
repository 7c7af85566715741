"""The CAPTURE argument."""

import sys
from pathlib import Path

from scenarios.text import decode, read_file, read_stream

HELP = "a file with what a build printed, or - for standard input"


def read_capture_argument(name: str) -> tuple[str, str]:
    """Read a capture from a file or standard input, and return its text with what to call it in a message."""
    if name == "-":
        return decode(read_stream(sys.stdin.buffer, "standard input"), "standard input"), "standard input"
    return decode(read_file(Path(name)), name), name
