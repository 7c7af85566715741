"""Read what a real build printed. Only the `resource` and `resval applied` lines have a known shape."""

from collections.abc import Collection

from scenarios.cluster import Cluster
from scenarios.errors import InputError
from scenarios.readers.capture_end import LastLine
from scenarios.readers.capture_output import MAX_PARTS, OutputReader
from scenarios.readers.capture_parts import LEAVING, Block, Capture, Reading, fact_in, only_looks, same_command
from scenarios.readers.capture_prompts import PromptReader
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.terminal import shown_paste
from scenarios.text import check_size

__all__ = [
    "LEAVING",
    "MAX_LINES",
    "MAX_PARTS",
    "PROMPT",
    "Block",
    "Capture",
    "Reading",
    "lines_of",
    "only_looks",
    "read_blocks",
    "read_capture",
    "read_lines",
    "same_command",
]

PROMPT = "(sim)"
MAX_LINES = 3_000_000


def read_capture(
    text: str, source: str = "", cluster: Cluster | None = None, commands: Collection[str] = ()
) -> Capture:
    """A scenario's `cluster` and `commands` help to find headings and commands that have no prompt."""
    check_size(len(text), source)
    return read_lines(lines_of(shown_paste(text), source), source, cluster or Cluster(), commands)


def lines_of(text: str, source: str) -> list[str]:
    if text.count("\n") > MAX_LINES:
        raise InputError(f"there are more lines than the limit of {MAX_LINES:,}", source=source)
    return text.split("\n")


def read_lines(
    lines: list[str],
    source: str,
    cluster: Cluster,
    commands: Collection[str] = (),
    rules: Rules = USUAL_RULES,
    last_line: LastLine | None = None,
) -> Capture:
    """Find the commands by their prompts. Without `last_line`, a line with no line end is taken as it stands."""
    capture = Capture(lines, rules=rules)
    PromptReader(OutputReader(capture, source, cluster, last_line), commands).read()
    return capture


def read_blocks(
    lines: list[str],
    blocks: list[Block],
    source: str,
    cluster: Cluster | None,
    rules: Rules,
    last_line: LastLine | None,
) -> Capture:
    """For outputs whose places are known. With no `cluster`, the values in them are not read."""
    if cluster is None:
        return Capture(lines, blocks, rules=rules)
    capture = Capture(lines, rules=rules)
    reader = OutputReader(capture, source, cluster, last_line)
    for block in blocks:
        reader.enter(block)
        for number, line in enumerate(lines[block.start : block.end], block.start + 1):
            text = line.strip()
            if text:
                reader.read_line(number, text, fact_in(text))
    return capture
