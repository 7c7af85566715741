"""Generic resources: `gpu:v100:8(S:0-1),bandwidth:no_consume:4G`."""

import re
from typing import NamedTuple

from scenarios.readers.slurm.output import NO_VALUE

_COUNT = re.compile(r"(\d{1,20})(?:([KMGTP])(iB|B)?)?", re.IGNORECASE | re.ASCII)


class Gres(NamedTuple):
    total: int
    consumable: bool = True


def _count(text: str) -> int | None:
    """`G` is base 1024 and `GB` base 1000."""
    if not (found := _COUNT.fullmatch(text)):
        return None
    base = 1000 if (found[3] or "").upper() == "B" else 1024
    return int(found[1]) * int(base ** " KMGTP".index((found[2] or " ").upper()))


def read_gres(text: str) -> dict[str, Gres]:
    """Counts under each name, such as `gpu`, and under each of its types, such as `gpu:v100`."""
    found: dict[str, Gres] = {}
    for entry in re.sub(r"\([^()]*\)", "", text).split(","):
        name, *rest = entry.strip().split(":")
        parts = [part for part in rest if part and part != "no_consume"]
        if name.lower() in NO_VALUE or (parts and parts[-1].lower() in NO_VALUE):
            continue
        count = _count(parts[-1]) if parts else None
        types = parts if count is None else parts[:-1]
        for key in dict.fromkeys([name, ":".join([name, *types])]):
            before = found[key].total if key in found else 0
            found[key] = Gres(before + (1 if count is None else count), "no_consume" not in rest)
    return found


def read_used(gres: dict[str, Gres], gres_used: str, allocated: str) -> dict[str, int]:
    """From GresUsed, or else from AllocTRES. A name that has a single type lends it its figure."""
    entries = (
        entry.removeprefix("gres/").partition("=") for entry in allocated.split(",") if entry.startswith("gres/")
    )
    used = {name: count for name, _, text in entries if (count := _count(text)) is not None and text not in NO_VALUE}
    used |= {name: each.total for name, each in read_gres(gres_used).items()}
    for key, each in gres.items():
        name = key.partition(":")[0]
        if name in used and each.total == gres[name].total:
            used.setdefault(key, used[name])
    return used
