"""Several names written as one: `node[001-128]`, `rack[1-2]n[01-04,09]`."""

import re
from itertools import product
from math import prod

from scenarios.cluster.snapshot import check_count
from scenarios.errors import InputError
from scenarios.readers.scalars import read_name

# A lone `[0]` is part of a name.
_RANGE = re.compile(r"\[([0-9]{1,9}(?:[-,][0-9]{1,9})+)\]")


def _numbers(text: str) -> list[str]:
    numbers: list[str] = []
    for part in text.split(","):
        first, last, *rest = part.split("-") if "-" in part else (part, part)
        if rest or int(last) < int(first):
            raise InputError(f"[{text}] is not a range; write the lower number first, as in [001-128]")
        check_count("workers", len(numbers) + int(last) - int(first) + 1)
        numbers += (str(number).zfill(len(first)) for number in range(int(first), int(last) + 1))
    return numbers


def expand_name(pattern: str) -> list[str]:
    parts = [_numbers(part) if index % 2 else [part] for index, part in enumerate(_RANGE.split(read_name(pattern)))]
    check_count("workers", prod(map(len, parts)))
    return list(dict.fromkeys("".join(pieces) for pieces in product(*parts)))
