"""Licences, and hierarchical resources, which Slurm lists as one licence for each layer."""

import math
import re

_HOST_PATTERN = re.compile(r"(?:[^,\[]|\[[^\[\]]*\])+")
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_RANGE = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


def _count_numbers(ranges: str) -> int:
    return sum(int(last or first) - int(first) + 1 for first, last in _RANGE.findall(ranges))


def _count_hosts(hosts: str) -> int:
    """Count the hosts in a list: `n[1-4,9],rack[1-2]g[1-3]` names 11."""
    count = 0
    for pattern in _HOST_PATTERN.findall(hosts):
        count += math.prod(map(_count_numbers, _BRACKETS.findall(pattern)))
    return count


def layer_height(facts: dict[str, str]) -> tuple[int, float]:
    """Return the sort key of a hierarchical licence's layer.

    The top layer spans the most nodes. Between equals, or where no nodes are given, it has the largest total.
    """
    hosts = _count_hosts(facts.get("Nodes", ""))
    total = facts.get("Total", "")
    if not total.isdecimal():
        return hosts, 0
    return hosts, float(total)
