"""How the program ended, as far as a paste shows it: by the line `exit=N`, or else by the shell's notice of a crash."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scenarios.readers.capture.parts import LEAVING, same_command
from scenarios.readers.crashes import SIGNAL_WORDS, CrashReport

ECHO_EXIT = 'echo "exit=$?"'
ECHO_EXIT_IN_FISH = 'echo "exit=$status"'
ECHO_EXIT_TYPED = re.compile(r"""echo +["']?exit=\$""")

# A shell with no line editor shows a command that was typed ahead before its prompt, and so the answer after it.
_EXIT_LINE = re.compile(r"(?:^|[$#%>] )exit=([0-9]{1,3})$")
# In a pipe, the program's last words may have no line end.
_AFTER_LAST_WORDS = re.compile(r"\Sexit=([0-9]{1,3})$")
_SHELL_COMMAND = re.compile(r"[$#%>] \S")
# Only prompts that a program's output does not resemble: with a user and host, a shell's name, or before a path.
_AT_A_SHELL = re.compile(
    r"(?:\(\S+\) )?(?:\[?[\w.-]+@[\w.-]+[: ]\S*(?: \(\S+\))?(?: \[\w+\])? ?[$#%>] \S|\w*sh-[\d.]+[$#] \S"
    r"|\$ [\w.~-]*/|\S* ?[$#%>] \./)"
)
_BARE_ECHO = re.compile(r"""(?<=[$#%>] )echo +"?\$(?:\?|status)"?$""")
_HIGHEST_CODE = 255
_WIDTH = 1000
# At the end of a paste, more words than elsewhere are taken for a shell's.
_SIGNALS = SIGNAL_WORDS | {
    "trace trap": "SIGTRAP",
    "bad system call": "SIGSYS",
    "terminate called": "SIGABRT",
    "abort": "SIGABRT",
    "killed": "SIGKILL",
    "terminated": "SIGTERM",
    "hangup": "SIGHUP",
}
_NAMED_SIGNAL = re.compile(rf"(?-i:\bSIG[A-Z]+\b)|{'|'.join(_SIGNALS)}", re.IGNORECASE)
# Wordings that only a shell, make or the C++ runtime uses.
_CERTAIN = re.compile(
    r"Segmentation fault|Bus error|Floating point exception|Illegal instruction|Trace/breakpoint trap|Bad system call"
    r"|Abort trap|\(core dumped\)|terminate called (?:after|without|recursively)"
    r"|fish: .* terminated by signal SIG"
    rf"|(?:zsh: |\[\d+\][ +-]+\d+ +)(?i:{'|'.join(_SIGNALS)})"
    r"|make(?:\[\d+\])?: \*\*\* \[.*\] (?!Error )"
)
# A program may print these words too, as in "Killed 3 jobs". A shell ends the line, or leaves a gap before the command.
_LIKELY = re.compile(r"(?:Aborted|Killed|Terminated|Hangup)(?:: \d+)?(?:$|  )|make(?:\[\d+\])?: \*\*\* \[.*\] Error \d")
_ABORTED = re.compile(r"(?:^|: line \d+: +\d+ )Aborted(?:$|  )")


class PasteEnding(NamedTuple):
    """How a paste ends.

    `output_end` is where the shell took over, if an exit line shows that the last output is complete.
    """

    has_exit_line: bool = False
    crash: CrashReport | None = None
    output_end: int | None = None


def read_ending(lines: list[str], prompt: str, commands: Sequence[str], expected_code: int) -> PasteEnding:
    """Find the exit line or a notice after the last prompt. A good exit line and its `echo` are taken from `lines`."""
    mark = prompt.strip()
    prompts = re.compile(rf"^.*{re.escape(mark)} ?")
    start = _last_prompt(lines, mark)
    if death := _death_before_a_restart(lines[:start], mark):
        return PasteEnding(crash=death)
    texts = {position: lines[position][:_WIDTH].strip() for position in range(start, len(lines)) if lines[position]}
    typed = ""
    if mark in lines[start]:
        typed = texts[start] = prompts.sub("", texts[start]).strip()
    _spell_out_bare_codes(texts)
    prompt_count = sum(line.count(mark) for line in lines[: start + 1])
    is_last_step = same_command(typed) in map(same_command, commands)
    after_the_steps = typed in LEAVING or (prompt_count > len(commands) and not is_last_step)

    codes = _exit_codes(texts, len(lines) - 1, expected_code, after_the_steps)
    wrong = next((position for position, code in codes.items() if code != expected_code), None)
    trusts_plain_words = not codes or wrong is not None
    for position, text in texts.items():
        likely = _LIKELY.search(text) if after_the_steps else _LIKELY.match(text)
        if _CERTAIN.search(text) or (likely and trusts_plain_words):
            return PasteEnding(bool(codes), CrashReport(position, _kind_of_notice(text), text))
    if wrong is not None:
        message = f"it exited with code {codes[wrong]}, not {expected_code}"
        return PasteEnding(True, CrashReport(wrong, "exit code", message))

    echo = next((position for position, text in texts.items() if ECHO_EXIT_TYPED.search(text)), None)
    # Inside a step's output, a line `exit=0` may be the program's own.
    answers = [position for position in codes if after_the_steps or (echo is not None and echo < position)]
    if not answers:
        return PasteEnding()
    shell_lines = [position for position in (echo, *answers) if position is not None]
    for position in shell_lines:
        own_prompt = prompts.match(lines[position])
        lines[position] = own_prompt[0] if own_prompt else ""
    return PasteEnding(has_exit_line=True, output_end=min(shell_lines))


def is_typed_at_a_shell(line: str) -> bool:
    return _AT_A_SHELL.match(line, 0, _WIDTH) is not None


def notice_among(last_words: Iterable[str]) -> CrashReport | None:
    """Find a shell's notice of a crash in what was printed after a program was asked to end."""
    for position, line in enumerate(last_words):
        text = line[:_WIDTH].strip()
        if _CERTAIN.search(text) or _ABORTED.search(text):
            return CrashReport(position, _kind_of_notice(text), text)
    return None


def _spell_out_bare_codes(texts: dict[int, str]) -> None:
    """Read `echo $?` and its answer, which people type from habit, as an exit line."""
    for position, text in texts.items():
        if _BARE_ECHO.search(text) and re.fullmatch("[0-9]{1,3}", texts.get(position + 1, "")):
            texts[position] = _BARE_ECHO.sub(ECHO_EXIT, text)
            texts[position + 1] = f"exit={texts[position + 1]}"


def _death_before_a_restart(lines: Sequence[str], mark: str) -> CrashReport | None:
    """Find a notice that a shell's command follows. The next prompt is then a new program's, and ends no output."""
    first = next((position for position, line in enumerate(lines) if mark in line), len(lines))
    for position in range(first + 1, len(lines) - 1):
        if not _SHELL_COMMAND.search(lines[position + 1], 0, _WIDTH) or mark in lines[position + 1]:
            continue
        notice = lines[position][:_WIDTH].strip()
        if _CERTAIN.match(notice) or _LIKELY.match(notice):
            return CrashReport(position, _kind_of_notice(notice), notice)
    return None


def _last_prompt(lines: Sequence[str], mark: str) -> int:
    """Return the position of the last prompt before the shell was asked for the exit code, or 0 if there is none."""
    last = None
    for position, line in enumerate(lines):
        if mark in line:
            last = position
        if last is not None and "exit=$" in line and ECHO_EXIT_TYPED.search(line):
            break
    return last or 0


def _exit_codes(texts: dict[int, str], open_line: int, expected: int, after_the_steps: bool) -> dict[int, int]:
    """Return the code of each exit line, by position. `exit=1` with no line end may be the start of `exit=139`."""
    codes = {}
    last = max(texts, default=None)
    for position, text in texts.items():
        found = _EXIT_LINE.search(text) if after_the_steps else _EXIT_LINE.match(text)
        if found is None and after_the_steps and position == last and not text.endswith(f"exit={expected}"):
            found = _AFTER_LAST_WORDS.search(text)
        if found is None:
            continue
        code = int(found[1])
        may_go_on = position == open_line and 0 < code * 10 <= _HIGHEST_CODE
        if not (may_go_on and str(expected).startswith(found[1])):
            codes[position] = code
    return codes


def _kind_of_notice(text: str) -> str:
    named = _NAMED_SIGNAL.search(text.rpartition("terminated by signal")[2])
    if named is None:
        return "exit code"
    return _SIGNALS.get(named[0].lower(), named[0])
