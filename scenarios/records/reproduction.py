"""The REPL session that a record's Reproduction quotes."""

from textwrap import dedent

from markdown_it import MarkdownIt

from scenarios.readers.capture.reading import PROMPT
from scenarios.records.fields import SECTION, Values

REPRODUCTION = f"{SECTION}Reproduction"


def has_capture(values: Values) -> bool:
    return any(line.lstrip().startswith(f"{PROMPT} ") for line in values.get(REPRODUCTION, "").split("\n"))


def capture_in(values: Values) -> str:
    """Extract the code blocks that have a prompt, or else all the text from the first prompt, or else ""."""
    if not has_capture(values):
        return ""
    text = values[REPRODUCTION]
    blocks = [token.content for token in MarkdownIt().parse(text) if token.type in ("fence", "code_block")]
    sessions = [block for block in blocks if PROMPT in block] or [text]
    # Whatever stands above a block's first prompt is not the output of the block before it.
    trimmed = [dedent(session)[dedent(session).index(PROMPT) :].rstrip() for session in sessions]
    return "\n".join(trimmed).removesuffix(PROMPT).rstrip() + f"\n{PROMPT}\n"
