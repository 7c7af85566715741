"""A Markdown rule: a REPL session that was pasted with no fence is a code block all the same."""

from markdown_it.rules_block import StateBlock

from scenarios.readers.capture.reading import PROMPT


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def session(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a REPL session in Markdown as a code block.

    It runs from a line that starts with the prompt, up to a blank line after which the output does not go on.
    """
    if state.is_code_block(start) or not _line(state, start).startswith(f"{PROMPT} "):
        return False
    if silent:
        return True

    last = start
    for number in range(start + 1, end):
        if state.isEmpty(number):
            continue
        text, indent = _line(state, number), state.sCount[number] - state.blkIndent
        follows_a_blank = number > last + 1
        if indent < 0 or text.startswith("```") or (follows_a_blank and not indent and not text.startswith(PROMPT)):
            break
        last = number

    token = state.push("code_block", "code", 0)
    token.content = state.getLines(start, last + 1, state.blkIndent, False) + "\n"
    state.line = last + 1
    return True
