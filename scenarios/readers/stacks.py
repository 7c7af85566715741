"""Stack traces, as sanitizers, gdb, valgrind and Go print them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scenarios.readers.masks import any_matches

_MOST_FRAMES = 30
_FRAME = re.compile(
    r"(?:#\d+ +(?:0x[0-9a-f]+ +)?(?:in +)?|.*?==\d+== +(?:at|by) 0x\w+: )(?P<function>[^\s(]+)?(?P<rest>.*)"
)
_PLACE = re.compile(r"(?<![^\s(])([^\s(]+:\d+)(?::\d+)?(?=[ )]|$)")
_GO_CALL = re.compile(r"([\w./*()\[\]-]+)\([^()]*\)$")
_NOT_OURS = re.compile(
    r"(?:__(?:[almt]san|ubsan|sanitizer|interceptor|libc|GI|pthread_kill|assert|restore_rt)|___interceptor)"
    r"|(?:_start|raise|abort|gsignal|panic|<null>|\?\?\??|0x\w+)$|runtime\."
)
_IN_THE_TOOL = re.compile(r"libsanitizer|compiler-rt|lib[almt]san|libubsan|vg_replace_|vgpreload_")
_REPORTING_WORDS = frozenset({"die", "fatal", "fatalf", "fatalln", "panic", "panicf", "assert", "bail", "unreachable"})
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


class Frame(NamedTuple):
    function: str
    place: str = ""


def is_c_frame(line: str) -> bool:
    return bool(_FRAME.match(line))


def c_stack(lines: Iterable[str]) -> tuple[Frame, ...]:
    """Return the first stack among the lines, less the frames of the tool and of the C library's way in and out."""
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
        if function and not _NOT_OURS.match(function) and not _IN_THE_TOOL.search(found["rest"]):
            place = _PLACE.search(found["rest"])
            frames.append(Frame(function, place[1] if place else ""))
    return tuple(frames[:_MOST_FRAMES])


def go_stack(lines: Sequence[str]) -> tuple[Frame, ...]:
    """Return the stack that the lines start with. Go gives each call a line, and its place the next."""
    frames = []
    for call, place in zip(lines[::2], lines[1::2], strict=False):
        found = _GO_CALL.fullmatch(call)
        if found is None:
            break
        if not _NOT_OURS.match(found[1]):
            frames.append(Frame(found[1], place.partition(" ")[0]))
    return tuple(frames[:_MOST_FRAMES])


def reporting_frames(frames: Sequence[Frame], skip_frames: tuple[str, ...]) -> int:
    """Count the innermost frames that only report the error, such as `xce_die`. It is 0 if all of them would."""
    whole_names = tuple(f"^(?:{pattern})$" for pattern in skip_frames)
    for count, frame in enumerate(frames):
        words = _WORD.findall(re.split(r"::|\.", frame.function)[-1])
        if _REPORTING_WORDS.isdisjoint(map(str.lower, words)) and not any_matches(whole_names, frame.function):
            return count
    return 0
