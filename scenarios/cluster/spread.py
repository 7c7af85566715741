"""How one figure is spread over the workers, in bands. Nothing here adds figures up: that was bug-1593."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from statistics import median_low

from scenarios.cluster.measures import Aspect, Gap, Measure, Measurement
from scenarios.cluster.values import Number

# About as many shades as the eye tells apart.
BANDS = 6
_SHARE_EDGES = (0, 20, 40, 60, 80, 100)
# The least that six decimals show.
_FINEST_STEP = Fraction(1, 10**6)


@dataclass(frozen=True)
class Band:
    """One range of a spread: the workers that have `exactly` one measurement, or a figure `above` one edge and `up_to`
    the next.

    With none of the three, it is those whose text is too rare for a band of its own.
    """

    exactly: Measurement | None = None
    above: Number | None = None
    up_to: Number | None = None

    @property
    def gap(self) -> Gap | None:
        if isinstance(self.exactly, Gap):
            return self.exactly
        return None


OTHER_TEXTS = Band()


@dataclass(frozen=True)
class Spread:
    """How one measure is spread over the workers.

    `bands` are in rising order, with gaps last. `places` has the index of each worker's band.
    """

    measure: Measure
    bands: list[Band]
    places: list[int]
    sorted_figures: list[Number]

    @property
    def counts(self) -> list[int]:
        """How many workers each band has."""
        counted = Counter(self.places)
        return [counted[place] for place in range(len(self.bands))]

    @property
    def landmarks(self) -> dict[str, Number]:
        """Return the lowest, the median and the highest figure. Each is some worker's own figure."""
        figures = self.sorted_figures
        if not figures:
            return {}
        return {"lowest": figures[0], "median": median_low(figures), "highest": figures[-1]}


def spread_of(measure: Measure, measurements: Sequence[Measurement]) -> Spread:
    """Sort the workers into bands, given one measurement for each."""
    counted = Counter(measurements)
    figures = sorted(each for each in measurements if isinstance(each, int | float))
    distinct = list(dict.fromkeys(figures))

    if not measure.is_numeric:
        bands, place_of = _text_bands(counted)
    elif figures and measure.aspect is Aspect.SHARE:
        bands, place_of = _range_bands(distinct, _SHARE_EDGES)
    elif len(distinct) > BANDS:
        bands, place_of = _range_bands(distinct, _round_edges(figures, measure.definition.scale))
    else:
        bands = [Band(exactly=figure) for figure in distinct]
        place_of = {figure: place for place, figure in enumerate(distinct)}

    for gap in Gap:
        if gap in counted:
            place_of[gap] = len(bands)
            bands.append(Band(exactly=gap))
    return Spread(measure, bands, [place_of[each] for each in measurements], figures)


def _text_bands(counted: Counter[Measurement]) -> tuple[list[Band], dict[Measurement, int]]:
    """Give the commonest texts a band each, in that order, and return the bands with the place of each text."""
    texts = [text for text, _ in counted.most_common() if isinstance(text, str)]
    bands = [Band(exactly=text) for text in texts[:BANDS]]
    if len(texts) > BANDS:
        bands.append(OTHER_TEXTS)
    return bands, {text: min(place, BANDS) for place, text in enumerate(texts)}


def _range_bands(rising: Sequence[Number], edges: Sequence[Number]) -> tuple[list[Band], dict[Measurement, int]]:
    bands = [Band(up_to=edges[0])]
    if rising[0] >= edges[0]:
        # Nothing is below the first edge. This is how zero gets a band of its own.
        bands = [Band(exactly=edges[0])]
    for lower, upper in pairwise(edges):
        bands.append(Band(above=lower, up_to=upper))
    if rising[-1] > edges[-1]:
        bands.append(Band(above=edges[-1]))
    return bands, {figure: bisect_left(edges, figure) for figure in rising}


def _round_edges(figures: Sequence[Number], scale: int) -> list[Number]:
    """Choose evenly spaced round figures that span all but the outliers."""
    low, high = _usual_range(figures)
    # Edges that are very close together would print alike.
    step = _round_step(max((high - low) / BANDS, abs(high) / 100, _FINEST_STEP), is_size=bool(scale))

    edges: list[Number] = []
    for multiple in range(math.ceil(low / step), math.ceil(high / step) + 1):
        edge = multiple * step
        if edge.denominator == 1:
            edges.append(int(edge))
        else:
            edges.append(float(edge))
    return edges


def _usual_range(figures: Sequence[Number]) -> tuple[Fraction, Fraction]:
    """Return the range of the figures without their outliers.

    One host that reports 80 TB in use must not squeeze all the others into one band.
    """
    # An edge above these could not be held in a float.
    usual = [figure for figure in figures if abs(figure) < 1e300] or [0]
    quarter = len(usual) // 4
    lower_quartile, upper_quartile = usual[quarter], usual[-quarter - 1]
    reach = 10 * (upper_quartile - lower_quartile)
    if reach:
        usual = [figure for figure in usual if lower_quartile - reach <= figure <= upper_quartile + reach]
    return Fraction(usual[0]), Fraction(usual[-1])


def _round_step(at_least: Fraction, is_size: bool) -> Fraction:
    """Choose the width of a band: a power of two for a size, and otherwise 1, 2 or 5 times a power of ten."""
    if is_size:
        return Fraction(2) ** max(math.ceil(math.log2(at_least)), 0)
    power = Fraction(10) ** math.floor(math.log10(at_least))
    for factor in (1, 2, 5):
        if factor * power >= at_least:
            return factor * power
    return 10 * power
