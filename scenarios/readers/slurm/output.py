"""Slurm's text and JSON forms, brought to one shape. A fact that has no value is left out."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from scenarios.cluster.snapshot import check_count
from scenarios.cluster.values import number_text
from scenarios.errors import InputError
from scenarios.readers.scalars import read_name
from scenarios.readers.slurm.licences import layer_height
from scenarios.text import MAX_NESTING, nests_deeper_than, storable

Facts = dict[str, str]

# Slurm's markers are 2**32 and 2**64 less one or two; some tools print them signed, or rounded to a double.
_MARKERS = [2**32 - 1, 2**32 - 2, 2**64 - 1, 2**64 - 2, -1, -2, 18446744073709552000, float(2**64)]
NO_VALUE = frozenset(["", "n/a", "n/s", "(null)", "none", "infinite", *map(str, _MARKERS)])
# A partition may well be called `infinite` or `none`.
_NO_PARTITION = frozenset(["", "n/a", "(null)"])
# The text form's key, and its names in JSON from one version to the next.
_NODE_KEYS = {
    "Arch": ("architecture",),
    "CPUTot": ("cpus",),
    "CPUAlloc": ("alloc_cpus",),
    "CPULoad": ("cpu_load",),
    "RealMemory": ("real_memory",),
    "AllocMem": ("alloc_memory",),
    "FreeMem": ("free_mem", "free_memory"),
    "TmpDisk": ("temporary_disk",),
    "AvailableFeatures": ("features",),
    "ActiveFeatures": ("active_features",),
    "Gres": ("gres",),
    "GresUsed": ("gres_used",),
    "AllocTRES": ("tres_used",),
    "OS": ("operating_system",),
    "Partitions": ("partitions",),
    "Reason": ("reason",),
    "State": ("state", "state_flags"),
}
_LICENCE_KEYS = ("LicenseName", "Total", "Used", "Free", "Nodes")
_KEPT = {"NodeName", *_NODE_KEYS, *_LICENCE_KEYS}
_RECORD = re.compile(r"^[ \t]*(?:NodeName|LicenseName)=", re.MULTILINE)
_JSON = re.compile(r"^[ \t]*\{", re.MULTILINE)
_KEY = re.compile(r"(?:^|\s)([A-Za-z_]+)=")
# Free text may hold anything that looks like a key, so it runs to the key that Slurm prints next, or the line's end.
_NEXT_KEY = (
    r"\s(?:RealMemory=\d+ AllocMem|Reason|Comment|Extra|InstanceId|InstanceType|ReservationName"
    r"|TLSCertTokenSet|TLSCertLastRenewal|Topology)="
)
# A reason ends in `[user@time]`, so whatever key follows that is Slurm's, also one that a later version adds.
_KEY_AFTER_STAMP = r"(?<=T\d\d:\d\d:\d\d\])\s+[A-Za-z_]+="
_FREE_TEXT = re.compile(rf"(?:^|\s)(OS|Reason|Comment|Extra)=(.*?)(?={_NEXT_KEY}|{_KEY_AFTER_STAMP}|$)")
_MAX_JSON_CONTAINERS = 4_000_000


def looks_like_slurm(text: str) -> bool:
    return bool(_RECORD.search(text) or (_JSON.search(text) and re.search(r'"(nodes|licenses|sinfo)"\s*:', text)))


@dataclass
class Inventory:
    """All that has been read, by name. A node that is listed once for each partition is one node."""

    nodes: dict[str, Facts] = field(default_factory=dict)
    licences: dict[str, Facts] = field(default_factory=dict)

    def read(self, text: str, source: str) -> None:
        """Add the nodes and licences in a text, which may hold the output of several commands."""
        try:
            position = 0
            while position < len(text):
                found = _JSON.search(text, position)
                if not found:
                    self._read_text(text[position:])
                    break
                brace = found.end() - 1
                self._read_text(text[position:brace])
                position = self._read_json(text, brace)
        except InputError as error:
            raise InputError(error.reason, source=source, line=error.line) from None

    def _add(self, facts: Facts) -> None:
        if "NodeName" in facts:
            self._add_node(facts)
        else:
            self._add_licence(facts)

    def _add_node(self, facts: Facts) -> None:
        if not facts["NodeName"]:
            raise InputError(f"node number {len(self.nodes) + 1} has no name")
        known = self.nodes.setdefault(read_name(facts["NodeName"]), {})
        check_count("workers", len(self.nodes))
        _take_facts(known, facts)

    def _add_licence(self, facts: Facts) -> None:
        if not facts["LicenseName"]:
            raise InputError(f"licence number {len(self.licences) + 1} has no name")
        known = self.licences.setdefault(read_name(facts["LicenseName"]), {})
        check_count("definitions", len(self.licences))
        if known:
            if layer_height(facts) <= layer_height(known):
                return
            known.clear()  # The layers of one resource count the same things again, so the top one stands for all.
        _take_facts(known, facts)

    def _read_text(self, text: str) -> None:
        facts: Facts = {}
        for found in re.finditer(r"[^\r\n]+", text):
            line = found[0]
            if _RECORD.match(line):
                if facts:
                    self._add(facts)
                facts = {}
            elif not facts:
                continue
            parts = _KEY.split(_FREE_TEXT.sub("", line))
            for key, value in (*zip(parts[1::2], parts[2::2], strict=True), *_FREE_TEXT.findall(line)):
                if key in _KEPT and not (facts and key.endswith("Name")):
                    facts.setdefault(key, value.strip())
        if facts:
            self._add(facts)

    def _read_json(self, text: str, start: int) -> int:
        if text.count("[") + text.count("{") > _MAX_JSON_CONTAINERS:
            raise InputError(f"it has more lists and objects than the limit of {_MAX_JSON_CONTAINERS:,}")
        too_deep = InputError(f"it is nested deeper than the limit of {MAX_NESTING}")
        try:
            document, end = json.JSONDecoder(object_hook=self._take).raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"this is not valid JSON: {error.msg}; was it edited or cut short?", line=error.lineno
            ) from None
        except ValueError:
            raise InputError("it holds a number that is too long") from None
        except RecursionError:
            raise too_deep from None
        if isinstance(document, dict) and nests_deeper_than(MAX_NESTING, document):
            raise too_deep
        if not isinstance(document, dict) or not {"nodes", "licenses"} & document.keys():
            raise InputError("this JSON has no list of nodes or licences; use `scontrol show nodes --json`")
        return end

    def _take(self, entry: dict[str, Any]) -> Any:
        """Take each node and licence as the decoder ends it, so that the whole document is never in memory."""
        if "set" in entry and "name" not in entry:
            # Newer versions wrap a number: {"set": true, "infinite": false, "number": 5}.
            if entry["set"] and not entry.get("infinite"):
                return entry.get("number")
            return None
        if "LicenseName" in entry or ("Total" in entry and "Used" in entry):
            self._add({key: _text(entry.get(key)) for key in _LICENCE_KEYS})
        elif "real_memory" in entry or ("name" in entry and "cpus" in entry and "nodes" not in entry):
            self._add(_node_facts(entry))
        else:
            return entry
        return None


def _node_facts(entry: dict[str, Any]) -> Facts:
    """Turn a node in JSON into the facts that the text form would give."""
    facts = {"NodeName": _text(entry.get("name"))}
    for key, names in _NODE_KEYS.items():
        facts[key] = _text([entry.get(name) for name in names])
    if "active_features" not in entry:
        del facts["ActiveFeatures"]
    facts["State"] = facts["State"].upper().replace(",", "+")
    load = facts["CPULoad"]
    if load.replace(".", "", 1).isdecimal() and load not in NO_VALUE:
        facts["CPULoad"] = f"{load}e-2"  # JSON gives it in hundredths.
    return facts


def _take_facts(known: Facts, facts: Facts) -> None:
    """Add facts to those that are known of a node. The first value of each key stands, but partitions add up."""
    for key, text in facts.items():
        if key == "Partitions":
            if text.lower() in _NO_PARTITION:
                continue
            if key in known:
                known[key] = ",".join(dict.fromkeys([*known[key].split(","), *text.split(",")]))
            else:
                known[key] = text
        elif text.lower() not in NO_VALUE:
            known.setdefault(key, text)
        elif key == "ActiveFeatures":
            known.setdefault(key, "")  # None is active, which differs from not saying.


def _text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(filter(None, map(_text, value)))
    if isinstance(value, float):
        return number_text(value)
    if value is None:
        return ""
    return storable(str(value)).strip()
