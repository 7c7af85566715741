"""Stacked bars, measured in per cent of a chart so that a template can draw them at any size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode

from django.urls import reverse

# One failure among 5,000 passes must still be seen, and be hit with a pointer.
_LEAST_SIZE = 4


@dataclass
class Piece:
    """Part of a bar. `start` and `size` are along it."""

    label: str
    tone: str
    count: int
    url: str
    start: float = 0
    size: float = 0

    @property
    def top(self) -> float:
        """Return where the piece starts from above, in a bar that stands."""
        return round(100 - self.start - self.size, 2)


@dataclass
class Bar:
    """One bar of a chart.

    `left` and `width` are its place among others that stand side by side, and `tick` its label on their axis.
    """

    name: str
    url: str
    pieces: list[Piece] = field(default_factory=list)
    tick: str = ""
    left: float = 0
    width: float = 0

    @property
    def total(self) -> int:
        return sum(piece.count for piece in self.pieces)

    @property
    def share(self) -> int:
        """Return the per cent that the first piece has, rounded down so that 100 means all."""
        return 100 * self.pieces[0].count // max(self.total, 1)

    @property
    def middle(self) -> float:
        return round(self.left + self.width / 2, 2)

    def stack(self, length: float = 100) -> "Bar":
        shown = [piece for piece in self.pieces if piece.count]
        for piece in shown:
            piece.size = max(length * piece.count / self.total, _LEAST_SIZE)
        squeeze = 100 / max(sum(piece.size for piece in shown), 100)
        start = 0.0
        for piece in shown:
            piece.start, piece.size = round(start, 2), round(piece.size * squeeze, 2)
            start += piece.size
        return self


@dataclass
class Columns:
    """Bars that stand side by side, on one scale."""

    bars: list[Bar]

    @property
    def most(self) -> int:
        return max(bar.total for bar in self.bars)


def side_by_side(bars: Sequence[Bar], places: int) -> Columns | None:
    """Lay bars out side by side, with room for so many `places`. Return None if there is nothing to draw."""
    most = max((bar.total for bar in bars), default=0)
    if not most:
        return None
    room = 100 / places
    for place, bar in enumerate(bars):
        bar.left, bar.width = round(room * (place + 0.12), 2), round(room * 0.76, 2)
        bar.stack(100 * bar.total / most)
    return Columns(list(bars))


def search_url(*terms: str) -> str:
    return f"{reverse('bug-list')}?{urlencode({'q': ' '.join(filter(None, terms))})}"
