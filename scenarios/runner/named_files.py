"""The files that a recording's arguments and typed lines name, which its scenario must bring along."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from scenarios.cluster import Attachment
from scenarios.errors import InputError
from scenarios.readers.steps import check_file_names, read_file_name
from scenarios.text import check_size, read_file

# What is in quotes, or else a word, or the value in `--file=jobs.txt` or `@jobs.txt`.
_WORD = re.compile(r"""(?<=")[^"]+(?=")|(?<=')[^']+(?=')|[^\s"'=@<>,;()]+""")


class NamedFiles:
    """Collects the files that a recorded session names.

    `folder` is where the person works, and `scenario` the file that is being recorded.
    """

    def __init__(self, folder: Path, scenario: Path) -> None:
        self._folder = folder.resolve()
        self._scenario = scenario
        self._found: dict[Path, Attachment] = {}

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        return tuple(self._found.values())

    def in_argument(self, argument: str) -> str:
        """Take the files that an argument names, and return it as the scenario must have it."""
        if self._source_of(argument):
            return self._take(argument)
        return self.in_line(argument)

    def in_line(self, line: str, is_the_programs_own: Callable[[str], bool] = lambda name: False) -> str:
        """Take the files that a line names, but for those that the program has made. Return the line to type."""

        def take(found: re.Match[str]) -> str:
            return found[0] if is_the_programs_own(found[0]) else self._take(found[0])

        return _WORD.sub(take, line)

    def _source_of(self, word: str) -> Path | None:
        if not os.path.isfile(self._folder / word):  # noqa: PTH113  # Path.is_file raises on a word that is too long.
            return None
        source = (self._folder / word).resolve()
        return source if source.is_relative_to(self._folder) else None

    def _take(self, word: str) -> str:
        source = self._source_of(word)
        if source is None:
            return word
        if source not in self._found:
            data = read_file(source)
            attachment = Attachment.of(self._name_for(source, data), data)
            together = [*self._found.values(), attachment]
            check_file_names([each.name for each in together])
            check_size(sum(len(each.data or b"") for each in together), "the scenario's files")
            self._found[source] = attachment
        name = self._found[source].name
        return word if os.path.normpath(word) == name else name

    def _name_for(self, source: Path, data: bytes) -> str:
        """Name an attachment by its path, unless another file of that name already lies beside the scenario."""
        beside = self._scenario.parent.resolve()
        name = source.relative_to(beside if source.is_relative_to(beside) else self._folder).as_posix()
        for candidate in (name, f"{self._scenario.stem}/{name}"):
            place = beside / candidate
            is_taken = any(each.name == candidate for each in self._found.values())
            if not is_taken and (not os.path.lexists(place) or (place.is_file() and read_file(place) == data)):
                return read_file_name(candidate)
        raise InputError(f"another {name} lies beside the scenario already; record into another folder")

    def copy_beside_the_scenario(self) -> None:
        for attachment in self._found.values():
            place = self._scenario.parent / attachment.name
            if not place.exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                place.write_bytes(attachment.data or b"")
