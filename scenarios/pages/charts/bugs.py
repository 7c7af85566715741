"""Open and fixed bugs over time, and how many of the fixed have a guard. Each figure is the count of a search."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

from django.db.models import Case, Count, Q, QuerySet, When
from django.utils import timezone

from scenarios.bugs.models import UNDATED, Bug
from scenarios.bugs.search.query import Term
from scenarios.bugs.search.results import Search
from scenarios.pages.charts.bars import Bar, Columns, Piece, search_url, side_by_side

_PERIODS = 12
_MOST_COMPONENTS = 8


class _Group(NamedTuple):
    label: str
    tone: str
    query: str


_GUARDED = _Group("fixed, with a guard", "ok", "status:fixed is:guarded")
_UNGUARDED = _Group("fixed, with no guard", "plain", "status:fixed -is:guarded")
_OPEN = _Group("open", "accent", "is:open")
_GROUPS = (_GUARDED, _UNGUARDED, _OPEN)
_EITHER = "status:fixed,open,in-progress"


class OverTime(NamedTuple):
    """The chart of bugs over time.

    `unit` is a week or a month. The bugs that are `earlier` than the first, or have no date, are in no bar.
    """

    unit: str
    columns: Columns | None
    earlier: int = 0
    earlier_url: str = ""


class Components(NamedTuple):
    """The chart of the largest components, each as a bar of its fixed bugs. `names` has all components."""

    whole: Bar
    bars: list[Bar]
    names: list[str]


def _counted(bugs: QuerySet[Bug], by: str | Case) -> list[tuple[int, Any, int]]:
    """Count bugs, as rows of a group's place in _GROUPS, the value that is asked for, and their count."""
    group = Case(When(~Q(status="fixed"), then=2), When(Search("is:guarded").condition, then=0), default=1)
    return list(bugs.values_list(group, by).annotate(Count("pk")).order_by())


def _open_or_fixed(term: str = "") -> QuerySet[Bug]:
    return Bug.objects.filter(Search(term).condition, status__in=["fixed", "open", "in-progress"])


def _term_for(component: str) -> str:
    if not component:
        return ""
    return str(Term.filter("component", component))


def over_time(component: str = "") -> OverTime:
    """Chart bugs by when they were reported, up to the newest, and as they stand today."""
    term = _term_for(component)
    bugs = _open_or_fixed(term)
    # A mistyped year must not push every real bug out of the chart.
    dated = Q(reported__gt=UNDATED, reported__lt=timezone.now() + timedelta(days=366))
    # Of any status, so that both ends come straight from the index of dates.
    dates = Bug.objects.filter(dated, Search(term).condition).order_by("reported").values_list("reported", flat=True)
    first, last = dates.first(), dates.last()
    if first is None or last is None:
        return OverTime("month", None)
    unit, starts = _periods(first.date(), last.date())
    moments = [datetime.combine(start, time(), UTC) for start in starts]
    period = Case(*(When(reported__lt=moment, then=place) for place, moment in enumerate(moments)), default=len(starts))
    counts = Counter({(place, group): count for group, place, count in _counted(bugs, period)})

    bars = []
    for place, start in enumerate(starts[:-1], 1):
        during = f"since:{start} -since:{starts[place]}"
        pieces = [
            Piece(group.label, group.tone, counts[place, at], search_url(group.query, term, during))
            for at, group in enumerate(_GROUPS)
        ]
        name, tick = f"{start:%B %Y}", f"{start:%b}"
        if unit == "week":
            name, tick = f"Week of {start}", f"{start.day} {start:%b}"
        bars.append(Bar(name, search_url(_EITHER, term, during), pieces, tick))
    earlier = sum(counts[0, at] for at in range(len(_GROUPS)))
    return OverTime(unit, side_by_side(bars, _PERIODS), earlier, search_url(_EITHER, term, f"-since:{starts[0]}"))


def _periods(first: date, last: date) -> tuple[str, list[date]]:
    """Return the unit, the day on which each period starts, and the day after the last.

    The unit is the week, while weeks reach back far enough.
    """
    monday = last - timedelta(days=last.weekday())
    weeks = [monday + timedelta(weeks=step) for step in range(1 - _PERIODS, 2)]
    if weeks[0] <= first:
        return "week", weeks
    months = [divmod(last.year * 12 + last.month - 1 + step, 12) for step in range(1 - _PERIODS, 2)]
    return "month", [date(year, month + 1, 1) for year, month in months]


def by_component() -> Components:
    """Chart bugs by component. A search ignores case, so components that differ in nothing else are one."""
    names: dict[str, str] = {}
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    rows = _counted(Bug.objects.filter(status="fixed"), "component")
    # The others are only named, which an index can do without reading a bug.
    components = _open_or_fixed().order_by("component").values_list("component", flat=True).distinct()
    rows += [(_GROUPS.index(_OPEN), name, 0) for name in components]
    for group, component, count in rows:
        name = names.setdefault(component.lower(), component)
        counts[name][group] += count
    whole = _guard_bar("All components", "", sum(counts.values(), Counter[int]()))
    bars = [_guard_bar(name, _term_for(name), own) for name, own in sorted(counts.items()) if name]
    bars.sort(key=lambda bar: -bar.total)
    return Components(whole, [bar for bar in bars[:_MOST_COMPONENTS] if bar.total], sorted(filter(None, counts)))


def _guard_bar(name: str, term: str, counts: Counter[int]) -> Bar:
    pieces = [
        Piece(group.label, group.tone, counts[at], search_url(group.query, term))
        for at, group in enumerate((_GUARDED, _UNGUARDED))
    ]
    return Bar(name, search_url("status:fixed", term), pieces).stack()
