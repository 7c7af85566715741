"""The reports of sanitizers, valgrind and Go's race detector, which are made to go to files that we read.

A daemon or a forked child may have no standard error, and a `log_path` of the caller's would hide a report.
"""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from scenarios.text import MEGABYTE

_SANITIZERS = ("ASAN_OPTIONS", "HWASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS")
_VALGRIND_DESTINATIONS = ("--log-file=", "--log-fd=", "--log-socket=", "--xml=", "--child-silent-after-fork=")
_MOST_BYTES = 4 * MEGABYTE
_FIRST_OR_LAST_LINE = re.compile(rb"(?:ERROR|WARNING): \w+Sanitizer: |SUMMARY: ")


def reporting_variables(environment: Mapping[str, str], folder: str) -> dict[str, str]:
    """Return the tools' variables, with options that send their reports to the folder. The last option counts."""
    path = f"{folder}/report"
    variables = {
        name: f'{environment.get(name, "")}:print_summary=1:log_path="{path}"'.lstrip(":") for name in _SANITIZERS
    }
    # Without frames, a report would have no signature.
    variables["UBSAN_OPTIONS"] = f"print_stacktrace=1:{variables['UBSAN_OPTIONS']}"
    # These two cannot quote a space, and every program starts in a folder beside this one.
    if " " in path:
        path = f"../{Path(folder).name}/report"
    variables["GORACE"] = f"{environment.get('GORACE', '')} log_path={path}".lstrip()
    valgrind = f"--leak-check=full {environment.get('VALGRIND_OPTS', '')} --xml=no --child-silent-after-fork=no"
    return variables | {"VALGRIND_OPTS": f"{valgrind} --log-file={path.replace('%', '%%')}.%p.%n"}


def reporting_to_us(words: Sequence[str]) -> list[str]:
    """Return a command line without the options that would send valgrind's reports elsewhere."""
    kept: list[str] = []
    is_valgrinds = False
    for word in words:
        if not word.startswith("-"):
            is_valgrinds = word.rpartition(os.sep)[2] == "valgrind"
        if not (is_valgrinds and word.startswith(_VALGRIND_DESTINATIONS)):
            kept.append(word)
    return kept


class ReportFiles:
    """The files in which the tools write, one for each process."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._taken: dict[str, int] = {}
        os.utime(folder, (0, 0))

    def exist(self) -> bool:
        """Say whether a file has been made. It is asked at every step, and the folder's time tells it most quickly."""
        try:
            return os.stat(self._folder).st_mtime != 0  # noqa: PTH116
        except OSError:
            return False

    def is_one_being_written(self) -> bool:
        """Say whether a sanitizer has begun a report and not ended it. Naming the frames takes a while."""
        marks = (_FIRST_OR_LAST_LINE.findall(self._untaken(name)) for name in self._names())
        return any(found and found[-1] != b"SUMMARY: " for found in marks)

    def take(self) -> list[tuple[str, bytes]]:
        """Return each file's number, and the whole lines that it has gained."""
        gained = []
        for name in self._names():
            data = self._untaken(name)
            if data := data[: data.rfind(b"\n") + 1]:
                self._taken[name] = self._taken.get(name, 0) + len(data)
                gained.append((str(list(self._taken).index(name) + 1), data))
        return gained

    def _names(self) -> list[str]:
        try:
            return sorted(path.name for path in Path(self._folder).iterdir()) if self.exist() else []
        except OSError:
            return []

    def _untaken(self, name: str) -> bytes:
        try:
            with Path(self._folder, name).open("rb") as file:
                file.seek(self._taken.get(name, 0))
                return file.read(max(_MOST_BYTES - sum(self._taken.values()), 0))
        except OSError:
            return b""
