"""What Slurm reported, in XCE's terms."""

from collections.abc import Iterator
from dataclasses import replace

from scenarios.cluster import Cluster, Definition, Flag, Number, Unit, ValType, Value, Worker
from scenarios.cluster.definitions import BYTES_IN, KNOWN_UNITS
from scenarios.cluster.snapshot import check_count
from scenarios.errors import InputError
from scenarios.readers.scalars import read_name
from scenarios.readers.slurm.gres import read_gres, read_used
from scenarios.readers.slurm.output import Facts, Inventory
from scenarios.text import quoted

_MIB = BYTES_IN[Unit.MEGABYTES]


def _builtin(
    name: str, desc: str, *flags: Flag, valtype: ValType = ValType.NUMERIC, unit: Unit | None = None
) -> Definition:
    return Definition(name, valtype, frozenset({Flag.BUILTIN, *flags}), desc, unit=unit)


_BUILTINS = (
    _builtin("arch", "Architecture", valtype=ValType.STRING),
    _builtin("state", "Node state", Flag.DYNAMIC, valtype=ValType.STRING),
    _builtin("cpus", "Processors", Flag.CONSUMABLE),
    _builtin("maxmem", "Configured memory"),
    _builtin("mem", "Memory that is not allocated to jobs", Flag.DYNAMIC, Flag.CONSUMABLE),
    _builtin("maxtmp", "Temporary disk"),
    _builtin("load", "Processor load", Flag.DYNAMIC),
    _builtin("freemem", "Free memory, by the operating system's count", Flag.DYNAMIC, unit=Unit.BYTES),
    _builtin("partitions", "Partitions", valtype=ValType.STRING),
    _builtin("os", "Operating system", valtype=ValType.STRING),
    _builtin("reason", "Why the node is down or drained", Flag.DYNAMIC, valtype=ValType.STRING),
)
_STRINGS = {"arch": "Arch", "state": "State", "partitions": "Partitions", "os": "OS", "reason": "Reason"}


def _number(facts: Facts, key: str, scale: int = 1) -> Number | None:
    if key not in facts:
        return None
    try:
        return float(facts[key]) * scale
    except ValueError:
        owner = facts.get("NodeName") or facts.get("LicenseName", "")
        raise InputError(f"{key} of {quoted(owner)} is {quoted(facts[key])}, which is not a number") from None


def _builtin_values(facts: Facts) -> Iterator[tuple[str, Value]]:
    yield from ((name, Value.of(facts[key])) for name, key in _STRINGS.items() if key in facts)
    memory, allocated = _number(facts, "RealMemory", _MIB), _number(facts, "AllocMem", _MIB)
    unallocated = None
    if memory is not None:
        unallocated = memory - (allocated or 0)
    for name, number, used in (
        ("cpus", _number(facts, "CPUTot"), _number(facts, "CPUAlloc")),
        ("maxmem", memory, None),
        ("mem", unallocated, allocated),
        ("maxtmp", _number(facts, "TmpDisk", _MIB), None),
        ("load", _number(facts, "CPULoad"), None),
        ("freemem", _number(facts, "FreeMem", _MIB), None),
    ):
        if number is not None:
            yield name, Value.of(number, used)


class _Definitions:
    """Site-defined resources, under their own name unless something of another kind has it."""

    def __init__(self) -> None:
        self.found: dict[tuple[str, str], Definition] = {}
        self.taken = {*KNOWN_UNITS, *(definition.name for definition in _BUILTINS)}

    def get(self, kind: str, name: str, valtype: ValType, *flags: Flag) -> Definition:
        if (kind, name) not in self.found:
            ours = name
            while ours in self.taken:
                ours = f"{kind.lower()}:{ours}"
            self.taken.add(read_name(ours))
            self.found[kind, name] = Definition(ours, valtype, frozenset({Flag.EXTERNAL, *flags}), f"Slurm {kind}")
            check_count("definitions", len(self.found))
        return self.found[kind, name]


def _gres_values(facts: Facts, definitions: _Definitions) -> Iterator[tuple[str, Value]]:
    gres = read_gres(facts.get("Gres", ""))
    used = read_used(gres, facts.get("GresUsed", ""), facts.get("AllocTRES", ""))
    for name, each in gres.items():
        flags = []
        if each.consumable:
            flags.append(Flag.CONSUMABLE)
        definition = definitions.get("GRES", name, ValType.NUMERIC, *flags)
        in_use = None
        if definition.consumable and name in used:
            in_use = float(used[name])
        yield definition.name, Value.of(float(each.total), in_use)


def _feature_values(facts: Facts, definitions: _Definitions) -> Iterator[tuple[str, Value]]:
    available = facts.get("AvailableFeatures", "")
    active = [name.strip() for name in facts.get("ActiveFeatures", available).split(",")]
    for name in filter(None, [*map(str.strip, available.split(",")), *active]):
        yield definitions.get("feature", name, ValType.BOOLEAN).name, Value.of(name in active)


def _licences_in_use(facts: Facts, total: Number) -> Number | None:
    """Count the licences in use.

    `Used` counts this cluster's jobs alone. `Free` also allows for licences that are taken elsewhere.
    """
    used, free = _number(facts, "Used"), _number(facts, "Free")
    if free is None or free > total:
        return used
    return max(total - free, used or 0)


def build_cluster(report: Inventory) -> Cluster:
    if not report.nodes and not report.licences:
        raise InputError("this Slurm output lists no node and no licence")
    definitions = _Definitions()
    nodes = {name: dict(_builtin_values(facts)) for name, facts in report.nodes.items()}
    count = sum(map(len, nodes.values()))
    # GRES go first, so that they keep their names whichever node has a feature of the same name.
    for read in (_gres_values, _feature_values):
        for name, facts in report.nodes.items():
            values = dict(read(facts, definitions))
            nodes[name] |= values
            count += len(values)
            check_count("values", count)
    pool = {}
    for name, facts in report.licences.items():
        definition = definitions.get("licence", name, ValType.NUMERIC, Flag.SHARED, Flag.CONSUMABLE)
        total = _number(facts, "Total")
        if total is not None:
            in_use = _licences_in_use(facts, total)
            pool[definition.name] = Value.of(total, in_use)
            if "Used" in facts and in_use != _number(facts, "Used"):
                desc = f"{definition.desc}; used is Total less Free, of which this cluster's jobs hold {facts['Used']}"
                definitions.found["licence", name] = replace(definition, desc=desc)
    reported: set[str] = set()
    for values in nodes.values():
        reported.update(values)
    return Cluster(
        [*(each for each in _BUILTINS if each.name in reported), *definitions.found.values()],
        [Worker(name, values) for name, values in nodes.items()],
        pool,
    )
