"""What a terminal showed, from what was sent to it."""

import re

# Colours, titles and modes, which leave the text as it is, and an escape that the end of the text cut off.
_DECORATION = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*(?![@CDGKPX])[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B]|[=>]|\[?[0-?]*\Z)"
    r"|[\x01\x02\x07\ufeff]"
)
_EDIT = re.compile(r"\x1b\[[0-?]*[ -/]*[@CDGKPX]")
_MOVE = re.compile(r"[\r\x08]|\x1b\[[0-9]*[@CDGPX]|\x1b\[[12]K")
_SCRIPT_FRAME = re.compile(r"^Script (?:started|done) on \S.*", re.MULTILINE)
# Emulating a terminal is slow, and a progress bar can fill a whole capture.
_MOST_EMULATED = 500_000
_MOST_COLUMNS = 10_000


def shown_text(text: str) -> str:
    """Less colours, and with every backspace, carriage return and erasure carried out."""
    text = _DECORATION.sub("", text)
    if "\r" in text:
        text = re.sub(r"(?<!\r)\r+\n", "\n", text)
    if not _MOVE.search(text):
        return _EDIT.sub("", text)
    lines = []
    budget = _MOST_EMULATED
    for line in text.split("\n"):
        if not _MOVE.search(line):
            lines.append(_EDIT.sub("", line))
        elif len(line) <= budget:
            budget -= len(line)
            lines.append(_emulated(line))
        else:
            lines.append(_EDIT.sub("", line.rstrip("\r").rpartition("\r")[2]))
    return "\n".join(lines)


def _emulated(line: str) -> str:
    import pyte  # Few captures need it, and `xceweb run` should start quickly.

    screen = pyte.Screen(min(len(line) + 8 * line.count("\t") + 200, _MOST_COLUMNS), 1)
    pyte.Stream(screen).feed(line)
    return screen.display[0].rstrip()


def shown_paste(text: str) -> str:
    """A capture as someone saved it: perhaps with old Mac line ends, no-break spaces or the frame of script(1)."""
    if "\r" in text and "\n" not in text.rstrip("\n") and "\x1b[K" not in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = shown_text(text).replace("\xa0", " ")
    if "Script " in text:
        text = _SCRIPT_FRAME.sub("", text)
    return text
