"""Reports of a crash among a program's lines: from sanitizers, valgrind, assertions, Go, glibc, gdb and the shell."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from scenarios.readers.capture.layout import without_prefix
from scenarios.readers.stacks import Frame, c_stack, go_stack, is_c_frame, reporting_frames

SIGNATURE_FRAMES = 3
# The kind of a report which says that the checking tool could not do its work. It says nothing of the program.
TOOL_FAILURE = "tool failure"
_REPORT_LINES = 200
_WIDTH = 1000


class CrashReport(NamedTuple):
    """A report of a crash, which starts at `lines[position]`."""

    position: int
    kind: str
    message: str
    frames: tuple[Frame, ...] = ()

    @property
    def signature(self) -> str:
        return self.signatures()[0]

    def signatures(self, skip_frames: tuple[str, ...] = ()) -> list[str]:
        """Return its signature, and then the forms that it had while fewer frames were skipped.

        A signature is the kind and the first frames after those that only report the error. It is empty with no
        frames, since many bugs end in the same signal.
        """
        functions = [frame.function for frame in self.frames]
        if not functions:
            return [""]
        starts = range(reporting_frames(self.frames, skip_frames), -1, -1)
        return [f"{self.kind} in {' < '.join(functions[start : start + SIGNATURE_FRAMES])}"[:500] for start in starts]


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
    "DATA RACE",
    "==    at 0x",
    "algrind: ",
    "ASan ",
    "hadowMemory",
)
_SANITIZER = re.compile(r"(?:==\d+== ?ERROR|WARNING): (\w+Sanitizer): (.+)")
_PREAMBLE = re.compile(r"(?:\w+Sanitizer:DEADLYSIGNAL|={10,})$")
_UNDEFINED = re.compile(r"(\S+:\d+(?::\d+)?|<unknown>): runtime error: (.+)")
_IN_C_SOURCE = re.compile(r"\.(?:[chmly]|cc|hh|mm|[ch]pp|[ch]xx|tcc|inc):\d|<unknown>", re.IGNORECASE)
_TOOL_GAVE_UP = re.compile(
    r"==\d+== ?(?:LeakSanitizer has encountered a fatal error|ASan runtime does not come first"
    r"|Shadow memory range interleaves|ReserveShadowMemoryRange failed|Your application is linked against"
    r"|(?:ERROR: )?\w+Sanitizer(?: failed to|:? CHECK failed))"
    r"|^(?:==\d+== ?)?FATAL: \w+Sanitizer|^\w+Sanitizer: (?:CHECK failed|failed to (?:read|parse))"
    r"|^(?:==\d+== +)?[Vv]algrind: +(?:Fatal error|FATAL|the 'impossible'|Unrecognised instruction|failed to start"
    r"|mmap\(|Bad option|Unknown option|debuginfo reader|Possibly corrupted|m_\S+:\d+ |.*memory management: out of)"
)
_VALGRIND_LINE = re.compile(r"==\d+== (\S.*)")
_VALGRIND_STACK = re.compile(r"==\d+== +at 0x")
_VALGRIND_SIGNAL = re.compile(r"Process terminating with default action of signal \d+ \((\w+)\)")
_VALGRIND_REMARK = re.compile(r"are (?:still reachable|(?:possibly|indirectly) lost)|^Thread #\d+ was created|^Open ")
_LEAK = re.compile(r"(Direct|Indirect) leak of \d+ byte.*?(?= allocated from|$)")
_ASSERTIONS = (
    re.compile(r"(?P<place>[^\s:]+:\d+): (?P<function>.+?): Assertion [`'‘](?P<claim>.*)['’] failed\.$"),
    re.compile(r"^Assertion failed: \((?P<claim>.*)\), function (?P<function>\S+), file (?P<place>.+), line \d+"),
    re.compile(r"^Assertion failed: (?P<claim>.*) \((?P<place>\S+): (?P<function>\S+): \d+\)$"),
)
_GO = re.compile(r"(?:panic|fatal error): (.+)")
_GOROUTINE = re.compile(r"goroutine \d+ .*\[.*\]:$")
_GO_STACK = re.compile(rf"{_GOROUTINE.pattern}|runtime stack:$")
_C_LIBRARY = re.compile(
    r"\*\*\* ((?:stack smashing|buffer overflow) detected) \*\*\*.*"
    r"|((?:free|malloc|realloc|munmap_chunk)\(\): (?:invalid|double free|corrupted|unaligned).*)"
    r"|(double free or corruption \(.*)"
)
_GDB = re.compile(r"(?:Program|Thread .+) received signal (SIG(?:SEGV|ABRT|BUS|FPE|ILL)), .*")
# What a report can end with: a tool's own line or summary, a frame of C or Go, or the rule below a race.
_PART_OF_A_REPORT = re.compile(r"==\d+==|SUMMARY: |^\s*#\d+ |^\s+\S+\.(?:go|s):\d+|^={10,}$")
SIGNAL_WORDS = {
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
    rf"(?P<lead>zsh: |.*: line \d+: +\d+ |\[\d+\][ +-]+\d+ )?(?P<name>{'|'.join(SIGNAL_WORDS)})(?:: \d+)?"
    r"(?P<core> +\(core dumped\))?(?(lead)(?: .*)?|(?(core)(?: .*)?))",
    re.IGNORECASE,
)


def find_crash(lines: Sequence[str], *, from_shell: bool = True) -> CrashReport | None:
    """Return the first report of a crash, if there is one."""
    return next((each for each in find_reports(lines, from_shell=from_shell) if each.kind != TOOL_FAILURE), None)


def find_reports(lines: Sequence[str], *, from_shell: bool = True) -> Iterator[CrashReport]:
    """Yield every report in its order: each error, each leak, and each failure of a checking tool.

    A shell's word counts only in a paste, since the runner asks the program how it ended.
    """
    for index in _suspects(lines):
        line = without_prefix(lines[index][:_WIDTH]).strip()
        report = _read_report(index, line, lines)
        if report is None and from_shell:
            report = _read_shell_notice(index, line, lines)
        if report is None:
            continue
        report = report._replace(position=_start_of(report, lines))
        if report.message.startswith("LeakSanitizer: detected"):
            yield from _each_leak(report, index, lines)
        else:
            yield report


def report_length(lines: Iterable[str]) -> int:
    """Count the lines of the report that `lines` start with."""
    numbered = enumerate(islice(lines, _REPORT_LINES), 1)
    return max((number for number, line in numbered if _PART_OF_A_REPORT.search(line, 0, _WIDTH)), default=1)


def _each_leak(report: CrashReport, heading: int, lines: Sequence[str]) -> list[CrashReport]:
    """Split LeakSanitizer's report. Memory that only other lost memory points to is no leak of its own."""
    leaks: dict[str, list[CrashReport]] = {"Direct": [], "Indirect": []}
    for index in range(heading + 1, len(lines)):
        if "Sanitizer: " in lines[index]:
            break
        if found := _LEAK.search(lines[index], 0, _WIDTH):
            leaks[found[1]].append(report._replace(position=index, frames=c_stack(_following(index, lines))))
    return [report, *(leaks["Direct"] or leaks["Indirect"])[1:]]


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
    """Return the index of a report's first line, which for a sanitizer is the rule above it."""
    index = report.position
    while "Sanitizer" in report.message and index and _PREAMBLE.search(lines[index - 1][-_WIDTH:].rstrip()):
        index -= 1
    return index


def _following(index: int, lines: Sequence[str]) -> Iterator[str]:
    return (without_prefix(each[:_WIDTH]).strip() for each in lines[index + 1 : index + _REPORT_LINES])


def _read_report(index: int, line: str, lines: Sequence[str]) -> CrashReport | None:
    """Read the crash report that starts at a line, if one does.

    `line` comes without its log prefix, which `file.c:12:` and `WARNING:` resemble.
    """
    whole_line = lines[index][:_WIDTH].strip()
    if _TOOL_GAVE_UP.search(whole_line):
        return _tool_failure(index, lines)
    return (
        _sanitizer_report(index, whole_line, lines)
        or _valgrind_report(index, whole_line, lines)
        or _go_race(index, whole_line, lines)
        or _undefined_behaviour(index, whole_line, lines)
        or _failed_assertion(index, whole_line, line)
        or _go_panic(index, line, lines)
        or _c_library_report(index, line)
    )


def _tool_failure(index: int, lines: Sequence[str]) -> CrashReport:
    """Quote the tool, with the hints that it gives on the next lines."""
    hints = [line for line in lines[index + 1 : index + 3] if "HINT: " in line]
    said = [re.sub(r"^.*?==\d+== ?", "", line[:_WIDTH]).strip() for line in (lines[index], *hints)]
    return CrashReport(index, TOOL_FAILURE, " ".join(said))


def _valgrind_report(index: int, whole_line: str, lines: Sequence[str]) -> CrashReport | None:
    """Read an error from the first line of its stack. Its heading is above that, and has no indent."""
    if not _VALGRIND_STACK.search(whole_line):
        return None
    # Below a fatal signal's heading, an indented line may say more of it.
    for position in range(index - 1, max(index - 3, -1), -1):
        heading = _VALGRIND_LINE.search(lines[position], 0, _WIDTH)
        if heading:
            break
    else:
        return None
    problem = heading[1].strip()
    signal = _VALGRIND_SIGNAL.match(problem)
    if signal and signal[1] in SIGNAL_WORDS.values():
        kind = signal[1]
    elif signal or position < index - 1 or _VALGRIND_REMARK.search(problem) or _TOOL_GAVE_UP.search(heading[0]):
        return None
    elif "definitely lost" in problem:
        kind = "memory leak"
    else:
        kind = _general(re.split(r" of size | in \w+\(0x", problem)[0])
    stack = c_stack(line[:_WIDTH] for line in lines[index : index + _REPORT_LINES])
    return CrashReport(position, kind, f"valgrind: {problem}", stack)


def _go_race(index: int, whole_line: str, lines: Sequence[str]) -> CrashReport | None:
    if not whole_line.endswith("WARNING: DATA RACE"):
        return None
    # Either access may come first, so the one whose stack sorts first names the race.
    following = list(_following(index, lines))
    accesses = [place for place, line in enumerate(following) if re.search(r"(?i:read|write) at 0x\w+ by ", line)]
    stacks = [go_stack(following[place + 1 :]) for place in accesses[:2]]
    return CrashReport(index, "data race", "Go's race detector: data race", min(filter(None, stacks), default=()))


def _sanitizer_report(index: int, whole_line: str, lines: Sequence[str]) -> CrashReport | None:
    found = _SANITIZER.search(whole_line)
    if not found:
        return None
    sanitizer, problem = found.groups()
    return CrashReport(index, _sanitizer_kind(problem), f"{sanitizer}: {problem}", c_stack(_following(index, lines)))


def _undefined_behaviour(index: int, whole_line: str, lines: Sequence[str]) -> CrashReport | None:
    found = _UNDEFINED.search(whole_line)
    if not found:
        return None
    place, problem = found.groups()
    # Its stack is optional, and one further down would be another report's.
    frames: tuple[Frame, ...] = ()
    if is_c_frame(next(_following(index, lines), "")):
        frames = c_stack(_following(index, lines))
    elif not _IN_C_SOURCE.search(place):
        return None  # A script's interpreter words its errors the same way.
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
        following = list(_following(index, lines))
        start = next((place + 1 for place, each in enumerate(following) if _GOROUTINE.match(each)), len(following))
        return CrashReport(index, kind, line, go_stack(following[start:]))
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
        return CrashReport(index, found[1], line, c_stack(following))
    # The notice lands on the prompt's line if the program dies while it waits there.
    found = _SHELL.fullmatch(line) or _SHELL.fullmatch(re.sub(r"^(?:\(\w+\) )+", "", line))
    if found is None:
        return None
    name = found["name"].lower()
    # A program may well print that bare word, but not as its answer to `quit`.
    is_bare_word = name == "aborted" and not (found["lead"] or found["core"])
    if is_bare_word and not _follows_quit(index, lines):
        return None
    return CrashReport(index, SIGNAL_WORDS[name], line)


def _follows_quit(index: int, lines: Sequence[str]) -> bool:
    return index > 0 and lines[index - 1].split()[-1:] in (["quit"], ["exit"])


def _sanitizer_kind(text: str) -> str:
    if text.startswith("detected memory leaks"):
        return "memory leak"
    return _general(re.split(r" on | \(|: ", text)[0].removeprefix("attempting "))


def _general(text: str) -> str:
    """Blank out the addresses and numbers in a text, which change from one run to the next."""
    return re.sub(r"(?<!\w)(?:0x[0-9a-f]+|-?\d+)\b", "N", text.strip())[:120]
