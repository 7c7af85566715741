"""A spread as a page shows it: the map's key and a resource's bars are the same bands, in the same shades."""

from typing import NamedTuple

from scenarios.cluster.measures import Aspect, Gap
from scenarios.cluster.spread import BANDS, Band, Spread
from scenarios.formatters.measures import band_text, measurement_text
from scenarios.library.views.viewing import Viewing
from scenarios.readers.worker_search import search_for

# cluster_map.css has `shade-0` for zero, and `shade-1` to this for everything else.
DARKEST = 7


class LegendBand(NamedTuple):
    """One band of a legend.

    `shade` is a CSS class. `url` lists the band's workers, and is empty if no search finds just them.
    """

    label: str
    shade: str
    worker_count: int
    url: str


class Legend(NamedTuple):
    spread: Spread
    bands: list[LegendBand]

    @property
    def fullest(self) -> int:
        return max(band.worker_count for band in self.bands)

    @property
    def landmarks(self) -> list[tuple[str, str]]:
        measure = self.spread.measure
        return [(name, measurement_text(measure, figure)) for name, figure in self.spread.landmarks.items()]


def legend_of(viewing: Viewing, spread: Spread) -> Legend:
    bands = []
    for band, shade, count in zip(spread.bands, _shades(spread), spread.counts, strict=True):
        search = search_for(spread.measure, band)
        url = viewing.grid_url(search) if search and count else ""
        bands.append(LegendBand(band_text(spread.measure, band), shade, count, url))
    return Legend(spread, bands)


def _shades(spread: Spread) -> list[str]:
    ramp = [band for band in spread.bands if not _fixed_shade(spread, band)]
    shades = []
    for place, band in enumerate(spread.bands):
        if shade := _fixed_shade(spread, band):
            shades.append(shade)
        elif spread.measure.is_numeric:
            shades.append(f"shade-{_level(ramp.index(band), len(ramp))}")
        else:
            shades.append(f"hue-{min(place, BANDS)}")
    return shades


def _fixed_shade(spread: Spread, band: Band) -> str:
    """Give the shade of a band that looks the same on every map."""
    if band.gap is Gap.NOT_REPORTED:
        return "unreported"
    if band.gap:
        return "unmeasured"
    if spread.measure.aspect is Aspect.SHARE and band.above == 100:
        return "overfull"
    if band.exactly == 0:
        return "shade-0"
    return ""


def _level(place: int, band_count: int) -> int:
    """Place a band on the ramp of shades. Few bands use the whole ramp, so that they are as far apart as can be."""
    if band_count == 1:
        return DARKEST // 2 + 1
    return 1 + round(place * (DARKEST - 1) / (band_count - 1))
