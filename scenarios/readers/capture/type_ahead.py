"""Commands that were pasted into a terminal all at once, which echoes them before the program has read the first."""

from collections import deque
from collections.abc import Sequence

from scenarios.readers.capture.ending import ECHO_EXIT_TYPED
from scenarios.readers.capture.parts import LEAVING, same_command
from scenarios.readers.capture.pipe import prompt_lines


def with_commands_at_their_prompts(lines: list[str], prompt: str, commands: Sequence[str]) -> list[str]:
    """Return the lines as they would have been had each command been typed at its own prompt."""
    first = next(prompt_lines(lines, prompt), None)
    if first is None or not commands:
        return lines
    echoed = [first.rest, *lines[first.position + 1 : first.position + len(commands)]]
    if list(map(same_command, echoed)) != list(map(same_command, commands)):
        return lines
    end = first.position + len(commands)
    waiting = deque(echoed[1:])
    if end < len(lines) and lines[end].strip() in LEAVING:
        waiting.append(lines[end])
        end += 1
    if not waiting:
        return lines
    if end < len(lines) and ECHO_EXIT_TYPED.match(lines[end].strip()):
        end += 1

    later = lines[end:]
    for each in prompt_lines(lines[end:], prompt):
        # A line editor such as readline shows each command again when it reads it.
        if not waiting or (each.rest.strip() and same_command(each.rest) == same_command(waiting[0])):
            break
        typed = [f"{each.prefix}{prompt.strip()} {waiting.popleft() if waiting else ''}" for _ in range(each.prompts)]
        later[each.position] = "\n".join([*typed, each.rest])
    return [*lines[: first.position + 1], *"\n".join(later).split("\n")]
