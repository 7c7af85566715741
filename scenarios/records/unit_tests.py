"""The names of unit tests, as a record lists them."""

from collections.abc import Iterable, Iterator


def split_tests(items: Iterable[str]) -> list[str]:
    """Split items into tests' names.

    One a line or with commas between, and each once. The commas of `test_sum[1,2]` are part of its name.
    """
    names = []
    for item in items:
        for line in item.split("\n"):
            names += [" ".join(part.split()).strip("` ") for part in _between_commas(line)]
    return list(dict.fromkeys(filter(None, names)))


def _between_commas(line: str) -> Iterator[str]:
    depth = start = 0
    for position, character in enumerate(line):
        if character in "[(<":
            depth += 1
        elif character in "])>":
            depth = max(depth - 1, 0)
        elif character in ",;" and not depth:
            yield line[start:position]
            start = position + 1
    yield line[start:]
