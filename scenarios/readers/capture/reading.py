"""Read what a real build printed. Only the `resource` and `resval applied` lines have a known shape."""

from collections.abc import Collection

from scenarios.cluster import Cluster
from scenarios.errors import InputError
from scenarios.readers.capture.output import OutputReader
from scenarios.readers.capture.parts import Block, Capture, fact_in
from scenarios.readers.capture.prompts import PromptReader
from scenarios.readers.rules import USUAL_RULES, Rules

PROMPT = "(sim)"
MAX_LINES = 3_000_000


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
) -> Capture:
    """Find the commands by their prompts."""
    capture = Capture(lines, rules=rules)
    PromptReader(OutputReader(capture, source, cluster), commands).read()
    return capture


def read_blocks(
    lines: list[str],
    blocks: list[Block],
    source: str,
    cluster: Cluster | None,
    rules: Rules,
) -> Capture:
    """Build a capture from outputs whose places are known. With no `cluster`, the values in them are not read."""
    if cluster is None:
        return Capture(lines, blocks, rules=rules)
    capture = Capture(lines, rules=rules)
    reader = OutputReader(capture, source, cluster)
    for block in blocks:
        reader.enter(block)
        for number, line in enumerate(lines[block.start : block.end], block.start + 1):
            text = line.strip()
            if text:
                reader.read_line(number, text, fact_in(text))
    return capture
