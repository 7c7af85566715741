"""Generic resources: `gpu:v100:8(S:0-1),bandwidth:no_consume:4G`."""

import re
from typing import NamedTuple

from scenarios.readers.slurm.output import NO_VALUE

_COUNT = re.compile(r"(\d{1,20})(?:([KMGTP])(iB|B)?)?", re.IGNORECASE | re.ASCII)


class Gres(NamedTuple):
    total: int
    consumable: bool = True


def _count(text: str) -> int | None:
    """Read a count, in which `G` is base 1024 and `GB` base 1000."""
    found = _COUNT.fullmatch(text)
    if not found:
        return None
    digits, prefix, suffix = found.groups("")
    if not prefix:
        return int(digits)
    base = 1024
    if suffix.upper() == "B":
        base = 1000
    power = "KMGTP".index(prefix.upper()) + 1
    return int(digits) * int(base**power)


def _types_and_count(parts: list[str]) -> tuple[list[str], int]:
    """Split what follows a name into its types and its count, which is 1 if none is given."""
    if parts:
        count = _count(parts[-1])
        if count is not None:
            return parts[:-1], count
    return parts, 1


def read_gres(text: str) -> dict[str, Gres]:
    """Read a node's Gres into counts under each name, such as `gpu`, and under each of its types, such
    as `gpu:v100`.
    """
    found: dict[str, Gres] = {}
    for entry in re.sub(r"\([^()]*\)", "", text).split(","):
        name, *rest = entry.strip().split(":")
        parts = [part for part in rest if part and part != "no_consume"]
        if name.lower() in NO_VALUE or (parts and parts[-1].lower() in NO_VALUE):
            continue
        types, count = _types_and_count(parts)
        for key in dict.fromkeys([name, ":".join([name, *types])]):
            before = found.get(key, Gres(0))
            found[key] = Gres(before.total + count, consumable="no_consume" not in rest)
    return found


def read_used(gres: dict[str, Gres], gres_used: str, allocated: str) -> dict[str, int]:
    """Read how much of each Gres is in use, from GresUsed or else from AllocTRES.

    A name that has a single type lends it its figure.
    """
    used = {}
    for entry in allocated.split(","):
        if not entry.startswith("gres/"):
            continue
        name, _, text = entry.removeprefix("gres/").partition("=")
        count = _count(text)
        if count is not None and text not in NO_VALUE:
            used[name] = count
    used |= {name: each.total for name, each in read_gres(gres_used).items()}
    for key, each in gres.items():
        name = key.partition(":")[0]
        if name in used and each.total == gres[name].total:
            used.setdefault(key, used[name])
    return used
