"""What is typed into the workers' search box: words, and conditions such as `mem.used>80%` or `maxmem >= 64 GB`."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from scenarios.cluster import Cluster, Number, ValType, Value
from scenarios.cluster.measures import Aspect, Gap, Measure, Measurement, find_measure
from scenarios.cluster.spread import Band
from scenarios.cluster.values import number_text
from scenarios.errors import InputError
from scenarios.formatters.measures import edge_text, measurement_text
from scenarios.readers.scalars import read_boolean, read_number, typeable
from scenarios.text import quoted, suggest

MAX_CONDITIONS = 10
_NOT_REPORTED = "no:"

_TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_IN_WORDS = {"=": "is", "!=": "is not", "<": "is under", "<=": "is at most", ">": "is over", ">=": "is at least"}

_QUOTED = r'"(?:[^"]|"")*"'  # A quotation mark inside is written twice.
_FIGURE_AND_UNIT = r"[-+.0-9]+\s+(?:%|[KMGTPE]i?B?|B|bytes?)(?![^\s,])"
_TERM = re.compile(
    rf"""
    (?P<name> {_QUOTED} | [^\s<>=!"]+ ) \s* (?P<sign> [<>=!]= | [<>=] ) \s*
    (?P<wanted> {_QUOTED} | {_FIGURE_AND_UNIT},? | \S* )
    | (?P<word> (?:{_NOT_REPORTED})?{_QUOTED} | \S+ )
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Condition:
    measure: Measure
    sign: str
    wanted: Measurement
    # What was typed, unless it was in quotes. `=` also takes it for a figure as shown, or for one item of a list.
    typed: str = field(default="", compare=False)

    def holds(self, cluster: Cluster, values: Mapping[str, Value]) -> bool:
        """Say whether a worker meets the condition.

        What a worker does not report is neither more nor less than anything.
        """
        found = self.measure.take(cluster, values)
        if isinstance(found, Gap) or isinstance(self.wanted, Gap):
            return found is self.wanted
        if self.sign in ("=", "!="):
            return self._equals(found) == (self.sign == "=")
        return _TESTS[self.sign](found, self.wanted)

    def _equals(self, found: Number | str) -> bool:
        if isinstance(found, str):
            items = found.casefold().split(",") if self.typed else []
            return str(self.wanted).casefold() in (found.casefold(), *map(str.strip, items))
        if found == self.wanted:
            return True
        return "." in self.typed and _squeezed(measurement_text(self.measure, found)) == _squeezed(self.typed)

    @property
    def in_words(self) -> str:
        return f"{self.measure.label} {_IN_WORDS[self.sign]} {edge_text(self.measure, self.wanted)}"

    def __str__(self) -> str:
        """Write the condition as it would be typed."""
        measure, wanted = self.measure, self.wanted
        name = measure.definition.name
        if isinstance(wanted, Gap):
            return _NOT_REPORTED + _in_quotes_if_needed(name)
        if measure.aspect is not Aspect.VALUE or "." in name:
            name = measure.key

        if isinstance(wanted, str) and measure.definition.valtype is ValType.STRING and not self.typed:
            return _in_quotes_if_needed(name) + self.sign + _in_quotes(wanted)
        if isinstance(wanted, str):
            text = wanted
        elif measure.aspect is Aspect.SHARE:
            text = f"{number_text(wanted)}%"
        else:
            text = typeable(measure.definition, wanted).replace(" ", "")
        return _in_quotes_if_needed(name) + self.sign + _in_quotes_if_needed(text)


@dataclass
class WorkerSearch:
    """A search for workers, as it was read.

    `mistakes` are about conditions that are left out. `hints` are about words that may have been meant as one.
    """

    words: list[str] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    mistakes: list[InputError] = field(default_factory=list)
    hints: list[InputError] = field(default_factory=list)


def read_search(text: str, cluster: Cluster) -> WorkerSearch:
    """Read a search for workers. Nothing is refused, since this is read while it is being typed."""
    search = WorkerSearch()
    for term in _TERM.finditer(text):
        if term["word"]:
            _add_word(search, term["word"], cluster)
        else:
            _add_comparison(search, term, cluster)

    if search.conditions:
        search.words = [word for word in search.words if word.lower() not in ("and", ",")]
    if len(search.conditions) > MAX_CONDITIONS:
        del search.conditions[MAX_CONDITIONS:]
        search.mistakes.append(InputError(f"only the first {MAX_CONDITIONS} conditions count"))
    return search


def _add_word(search: WorkerSearch, word: str, cluster: Cluster) -> None:
    name = _without_quotes(word.removeprefix(_NOT_REPORTED))
    if word.startswith(_NOT_REPORTED) and name in cluster.definitions_by_name:
        search.conditions.append(Condition(Measure(cluster.definition(name)), "=", Gap.NOT_REPORTED))
    elif search.words and search.words[-1].endswith(",") and search.words[-1] != ",":
        search.words[-1] += word  # A list of hosts may have spaces after its commas.
    else:
        search.words.append(_without_quotes(word))


def _add_comparison(search: WorkerSearch, term: re.Match[str], cluster: Cluster) -> None:
    name, sign = _without_quotes(term["name"]), term["sign"].replace("==", "=")
    try:
        measure = _read_measure(cluster, name)
        if measure:
            search.conditions.append(_read_condition(cluster, measure, sign, term["wanted"]))
            return
    except InputError as error:
        search.mistakes.append(InputError(f"{quoted(term[0].strip())} is left out: {error}"))
        return
    # A string value may well have an `=` in it.
    search.words += term[0].split()
    search.hints.append(InputError(f"there is no resource {quoted(name)}{suggest(name, cluster.definitions_by_name)}"))


def _read_measure(cluster: Cluster, key: str) -> Measure | None:
    """Read a measure's key, or return None if it names no resource.

    It is an error to ask a resource for a figure that it does not have.
    """
    measure = find_measure(cluster, key)
    name, _, aspect = key.rpartition(".")
    if measure or name not in cluster.definitions_by_name:
        return measure
    if aspect.lower() == Aspect.USED:
        raise InputError(f"{name} is not consumable, so it has no used figure")
    if aspect.lower() == Aspect.SHARE:
        raise _no_share(name)
    raise InputError(f"write {name}.value, {name}.used or {name}.share")


def _no_share(name: str) -> InputError:
    return InputError(f"{name} has no capacity, so it has no share in use")


def _read_condition(cluster: Cluster, measure: Measure, sign: str, typed: str) -> Condition:
    definition = measure.definition
    if not typed:
        raise InputError(f"something must follow the {sign}")
    typed = typed.removesuffix(",")
    text = _without_quotes(typed)
    bare = text if text == typed else ""

    if not measure.is_numeric:
        if sign not in ("=", "!="):
            raise InputError(f"{definition.name} is a {definition.valtype}, so it takes = or !=")
        if definition.valtype is ValType.BOOLEAN:
            text = Value.of(read_boolean(text)).text
        return Condition(measure, sign, text, bare)

    if text.endswith("%") or measure.aspect is Aspect.SHARE:
        if not (definition.consumable and cluster.bound_of(definition)):
            raise _no_share(definition.name)
        return Condition(Measure(definition, Aspect.SHARE), sign, _read_percent(text))
    return Condition(measure, sign, read_number(definition, text), bare)


def _read_percent(text: str) -> Number:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise InputError("write a share as in 80%")
    return number


def _without_quotes(text: str) -> str:
    if re.fullmatch(_QUOTED, text):
        return text[1:-1].replace('""', '"')
    return text


def _in_quotes_if_needed(text: str) -> str:
    if re.fullmatch(r'[^\s<>=!",]+', text):
        return text
    return _in_quotes(text)


def _in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _squeezed(figure: str) -> str:
    return figure.replace(" ", "").casefold()


def search_for(measure: Measure, band: Band) -> str:
    """Write the search that finds a band's workers. It is empty for a band that no condition describes."""
    if band.gap not in (None, Gap.NOT_REPORTED):
        return ""
    bounds = {"=": band.exactly, ">": band.above, "<=": band.up_to}
    return " ".join(str(Condition(measure, sign, bound)) for sign, bound in bounds.items() if bound is not None)
