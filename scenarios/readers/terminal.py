"""What a terminal showed, from what was sent to it."""

import re

# Colours, titles and modes, which leave the text as it is, and an escape that the end of the text cut off.
_DECORATION = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*(?![@CDGKPX])[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B]|[=>]|\[?[0-?]*\Z)"
    r"|[\x01\x02\x07\ufeff]"
)
_EDIT = re.compile(r"\x1b\[[0-?]*[ -/]*[@CDGKPX]")
_MOVE = re.compile(r"[\r\x08]|\x1b\[[0-9]*[@CDGPX]|\x1b\[[12]K")
_CODE = re.compile(r"\x1b\[\??(?P<count>[0-9]*)[0-?]*[ -/]*(?P<letter>[@CDGKPX])|[\x0b\x0c\x1b\x9b\x9d]")
_SCRIPT_FRAME = re.compile(r"^Script (?:started|done) on \S.*", re.MULTILINE)
# zsh and fish end an unfinished line with a mark and a window's width of spaces, which wrap to the next line.
_LINE_FILLER = re.compile(r"[%#⏎](?:\x1b\[[0-9;]*m|\x1b\(B){0,9} {20,1000}\r⏎? \r")
# Emulating a terminal is slow, and a progress bar can fill a whole capture.
_MOST_EMULATED = 500_000
_MOST_COLUMNS = 10_000


def shown_text(text: str) -> str:
    """Return text as a terminal shows it: without colours, and with every backspace, carriage return and erasure
    carried out.
    """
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

    width = min(len(line) + 8 * line.count("\t") + 200, _MOST_COLUMNS)
    screen = pyte.Screen(width, 1)
    # pyte raises on a code with parameters that it does not expect, so it gets only those that edit a line.
    pyte.Stream(screen).feed(_CODE.sub(_plain_edit, line))
    cells = screen.buffer[0]
    shown = ""
    for column in range(max(cells, default=-1) + 1):
        # The second half of a wide character is an empty cell. It shows as a space once the first is overwritten.
        is_left_over = not cells[column].data and cells[column - 1].data.isascii()
        if is_left_over:
            shown += " "
        else:
            shown += cells[column].data
    return shown.rstrip()


def _plain_edit(code: re.Match[str]) -> str:
    count, letter = code["count"], code["letter"]
    if not letter or (letter == "K" and count not in ("", "0", "1", "2")):
        return ""
    return f"\x1b[{count}{letter}"


def shown_paste(text: str) -> str:
    """Clean a capture as someone saved it, perhaps with old Mac line ends, no-break spaces or the frame
    of script(1).
    """
    if "\r" in text and "\n" not in text.rstrip("\n") and "\x1b[K" not in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\r" in text:
        text = _LINE_FILLER.sub("\n", text)
    text = shown_text(text).replace("\xa0", " ")
    if "Script " in text:
        text = _SCRIPT_FRAME.sub("", text)
    return text
