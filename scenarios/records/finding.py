"""One bug's record in a folder of them, found by its file's name."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from scenarios.errors import InputError
from scenarios.records.ids import file_name, key_of
from scenarios.records.markdown import read_markdown
from scenarios.text import decode, read_file


def find_records(ids: Iterable[str], folder: Path) -> list[Path]:
    wanted = {key_of(file_name(public_id)) for public_id in ids}
    return sorted(path for path in folder.rglob("*") if key_of(path.name) in wanted)


def title_of(public_id: str, folder: Path) -> str:
    """Return the title of a bug's record in a folder, or "" if it has none there that can be read."""
    for path in find_records([public_id], folder):
        with suppress(InputError):
            return str(read_markdown(decode(read_file(path), str(path)), path.name).values.get("title", ""))
    return ""
