"""Reports of a crash among a program's lines: from sanitizers, assertions, Go, the C library, gdb and the shell."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scenarios.readers.capture.layout import without_prefix

SIGNATURE_FRAMES = 3
_MOST_FRAMES = 30
_REPORT_LINES = 200
_WIDTH = 1000


class Frame(NamedTuple):
    function: str
    place: str = ""


class CrashReport(NamedTuple):
    """It starts at `lines[position]`."""

    position: int
    kind: str
    message: str
    frames: tuple[Frame, ...] = ()

    @property
    def signature(self) -> str:
        """The kind and the first frames. It is empty with no frames, since many bugs end in the same signal."""
        functions = [frame.function for frame in self.frames[:SIGNATURE_FRAMES]]
        if not functions:
            return ""
        return f"{self.kind} in {' < '.join(functions)}"[:500]


# One of these words is in the first line of every report, and looking for them is quick.
CLUES = (
    "Sanitizer",
    "runtime error: ",
    "Assertion",
    "panic: ",
    "fatal error: ",
    "received signal SIG",
    "*** ",
    "(): ",
    "double free",
    "egmentation fault",
    "core dumped",
    "us error",
    "loating point exception",
    "llegal ",
    "Abort",
)
_SANITIZER = re.compile(r"(?:==\d+== ?ERROR|WARNING): (\w+Sanitizer): (.+)")
_PREAMBLE = re.compile(r"(?:\w+Sanitizer:DEADLYSIGNAL|={10,})$")
_UNDEFINED = re.compile(r"(\S+:\d+(?::\d+)?): runtime error: (.+)")
_ASSERTIONS = (
    re.compile(r"(?P<place>[^\s:]+:\d+): (?P<function>.+?): Assertion [`'‘](?P<claim>.*)['’] failed\.$"),
    re.compile(r"^Assertion failed: \((?P<claim>.*)\), function (?P<function>\S+), file (?P<place>.+), line \d+"),
    re.compile(r"^Assertion failed: (?P<claim>.*) \((?P<place>\S+): (?P<function>\S+): \d+\)$"),
)
_GO = re.compile(r"(?:panic|fatal error): (.+)")
_GOROUTINE = re.compile(r"goroutine \d+ .*\[.*\]:$")
_GO_STACK = re.compile(rf"{_GOROUTINE.pattern}|runtime stack:$")
_GO_CALL = re.compile(r"([\w./*()\[\]-]+)\([^()]*\)$")
_C_LIBRARY = re.compile(
    r"\*\*\* ((?:stack smashing|buffer overflow) detected) \*\*\*.*"
    r"|((?:free|malloc|realloc|munmap_chunk)\(\): (?:invalid|double free|corrupted|unaligned).*)"
    r"|(double free or corruption \(.*)"
)
_GDB = re.compile(r"(?:Program|Thread .+) received signal (SIG(?:SEGV|ABRT|BUS|FPE|ILL)), .*")
_SIGNALS = {
    "segmentation fault": "SIGSEGV",
    "bus error": "SIGBUS",
    "floating point exception": "SIGFPE",
    "illegal instruction": "SIGILL",
    "illegal hardware instruction": "SIGILL",
    "aborted": "SIGABRT",
    "abort trap": "SIGABRT",
    "trace/breakpoint trap": "SIGTRAP",
    "iot instruction": "SIGABRT",
}
# As bash, dash and zsh say it, at a terminal and in a script.
_SHELL = re.compile(
    rf"(?P<lead>zsh: |.*: line \d+: +\d+ |\[\d+\][ +-]+\d+ )?(?P<name>{'|'.join(_SIGNALS)})(?:: \d+)?"
    r"(?P<core> +\(core dumped\))?(?(lead)(?: .*)?|(?(core)(?: .*)?))",
    re.IGNORECASE,
)
_FRAME = re.compile(r"#\d+ +(?:0x[0-9a-f]+ +)?(?:in +)?(?P<function>[^\s(]+)?(?P<rest>.*)")
_PLACE = re.compile(r"(\S+:\d+)(?::\d+)?(?= |$)")
_NOT_OURS = re.compile(
    r"(?:__(?:[almt]san|ubsan|sanitizer|interceptor|libc|GI|pthread_kill|assert|restore_rt)|___interceptor)"
    r"|(?:_start|raise|abort|gsignal|panic|<null>|\?\?|0x\w+)$|runtime\."
)
_SANITIZER_PLACE = re.compile(r"libsanitizer|compiler-rt|lib[almt]san|libubsan")


def find_crash(lines: Sequence[str], *, from_shell: bool = True) -> CrashReport | None:
    """The first report. A shell's word counts only in a paste, since the runner asks the program how it ended."""
    for index in _suspects(lines):
        line = without_prefix(lines[index][:_WIDTH]).strip()
        report = _read_report(index, line, lines)
        if report is None and from_shell:
            report = _read_shell_notice(index, line, lines)
        if report:
            return report._replace(position=_start_of(report, lines))
    return None


def _suspects(lines: Sequence[str]) -> Iterable[int]:
    batch = 1000
    for start in range(0, len(lines), batch):
        some = lines[start : start + batch]
        text = "\n".join(some)
        clues = [clue for clue in CLUES if clue in text]
        if not clues:
            continue
        for index, line in enumerate(some, start):
            if any(clue in line for clue in clues):
                yield index


def _start_of(report: CrashReport, lines: Sequence[str]) -> int:
    """A sanitizer rules a line above its report."""
    index = report.position
    while "Sanitizer" in report.message and index and _PREAMBLE.search(lines[index - 1][-_WIDTH:].rstrip()):
        index -= 1
    return index


def _following(index: int, lines: Sequence[str]) -> list[str]:
    return [without_prefix(each[:_WIDTH]).strip() for each in lines[index + 1 : index + _REPORT_LINES]]


def _read_report(index: int, line: str, lines: Sequence[str]) -> CrashReport | None:
    """`line` is less its log prefix, which `file.c:12:` and `WARNING:` resemble."""
    whole_line = lines[index][:_WIDTH].strip()
    return (
        _sanitizer_report(index, whole_line, lines)
        or _undefined_behaviour(index, whole_line, lines)
        or _failed_assertion(index, whole_line, line)
        or _go_panic(index, line, lines)
        or _c_library_report(index, line)
    )


def _sanitizer_report(index: int, whole_line: str, lines: Sequence[str]) -> CrashReport | None:
    found = _SANITIZER.search(whole_line)
    if not found:
        return None
    sanitizer, problem = found.groups()
    return CrashReport(index, _sanitizer_kind(problem), f"{sanitizer}: {problem}", _stack(_following(index, lines)))


def _undefined_behaviour(index: int, whole_line: str, lines: Sequence[str]) -> CrashReport | None:
    found = _UNDEFINED.search(whole_line)
    if not found:
        return None
    place, problem = found.groups()
    following = _following(index, lines)
    # Its stack is optional, and one further down would be another report's.
    frames: tuple[Frame, ...] = ()
    if following and _FRAME.match(following[0]):
        frames = _stack(following)
    return CrashReport(index, _general(problem.partition(": ")[0]), f"{place}: {problem}", frames)


def _failed_assertion(index: int, whole_line: str, line: str) -> CrashReport | None:
    for pattern in _ASSERTIONS:
        found = pattern.search(whole_line) or pattern.search(line)
        if found:
            function = found["function"].partition("(")[0].rpartition(" ")[2]  # C++ gives the whole signature.
            frame = Frame(function, found["place"])
            return CrashReport(index, f"failed assertion ({found['claim']})", whole_line, (frame,))
    return None


def _go_panic(index: int, line: str, lines: Sequence[str]) -> CrashReport | None:
    found = _GO.match(line)
    # Any program may print those words. Only Go follows them with a stack.
    if found and any(_GO_STACK.search(each[:_WIDTH].rstrip()) for each in lines[index + 1 : index + 9]):
        kind = f"panic: {_general(found[1].partition(' [')[0])}"
        return CrashReport(index, kind, line, _go_stack(_following(index, lines)))
    return None


def _c_library_report(index: int, line: str) -> CrashReport | None:
    found = _C_LIBRARY.fullmatch(line)
    if not found:
        return None
    return CrashReport(index, found[1] or found[2] or found[3], line)


def _read_shell_notice(index: int, line: str, lines: Sequence[str]) -> CrashReport | None:
    found = _GDB.fullmatch(line)
    if found:
        following = [each.strip() for each in lines[index + 1 : index + _REPORT_LINES]]
        return CrashReport(index, found[1], line, _stack(following))
    # The notice lands on the prompt's line if the program dies while it waits there.
    found = _SHELL.fullmatch(line) or _SHELL.fullmatch(re.sub(r"^(?:\(\w+\) )+", "", line))
    if found is None:
        return None
    name = found["name"].lower()
    # A program may well print that bare word, but not as its answer to `quit`.
    is_bare_word = name == "aborted" and not (found["lead"] or found["core"])
    if is_bare_word and not _follows_quit(index, lines):
        return None
    return CrashReport(index, _SIGNALS[name], line)


def _follows_quit(index: int, lines: Sequence[str]) -> bool:
    return index > 0 and lines[index - 1].split()[-1:] in (["quit"], ["exit"])


def _sanitizer_kind(text: str) -> str:
    if text.startswith("detected memory leaks"):
        return "memory leak"
    return _general(re.split(r" on | \(|: ", text)[0].removeprefix("attempting "))


def _general(text: str) -> str:
    """Less what changes from one run to the next."""
    return re.sub(r"(?<!\w)(?:0x[0-9a-f]+|-?\d+)\b", "N", text.strip())[:120]


def _stack(lines: Sequence[str]) -> tuple[Frame, ...]:
    """The first stack among the lines, less the frames of the sanitizer and of the C library's way in and out."""
    frames = []
    started = False
    for line in lines:
        found = _FRAME.match(line)
        if found is None:
            if started or line.startswith("SUMMARY: "):
                break
            continue
        started = True
        function = found["function"]
        if function and not _NOT_OURS.match(function) and not _SANITIZER_PLACE.search(found["rest"]):
            place = _PLACE.search(found["rest"])
            if place:
                frames.append(Frame(function, place[1]))
            else:
                frames.append(Frame(function))
    return tuple(frames[:_MOST_FRAMES])


def _go_stack(lines: Sequence[str]) -> tuple[Frame, ...]:
    """Go gives each call a line, and its place the next."""
    start = next((index + 1 for index, line in enumerate(lines) if _GOROUTINE.match(line)), len(lines))
    frames = []
    for call, place in zip(lines[start::2], lines[start + 1 :: 2], strict=False):
        found = _GO_CALL.fullmatch(call)
        if found is None:
            break
        if not _NOT_OURS.match(found[1]):
            frames.append(Frame(found[1], place.partition(" ")[0]))
    return tuple(frames[:_MOST_FRAMES])
