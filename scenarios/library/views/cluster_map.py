"""The map: every worker a tile, shaded by one figure and grouped by one text."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from scenarios.cluster import Cluster, ValType
from scenarios.cluster.measures import Aspect, Gap, Measure, Measurement, find_measure, measures_of
from scenarios.cluster.spread import Band, spread_of
from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request
from scenarios.formatters.measures import measurement_text
from scenarios.library.stored_workers import natural_key
from scenarios.library.surveys import SurveyedWorker
from scenarios.library.views.finding import selection_of
from scenarios.library.views.legends import legend_of
from scenarios.library.views.viewing import Viewing
from scenarios.readers.worker_search import search_for

MOST_GROUPS = 300
# Up to so many workers, a tile has room for its name and figure; and then it is still easy to point at.
NAMED_TILES = 120
ROOMY_TILES = 1500
# A group with more tiles than this takes the whole width of the map.
_FITS_A_COLUMN = {"named": 12, "roomy": 100, "dense": 400}
_USUAL_GROUPS = ("rack", "state", "partitions")


class Tile(NamedTuple):
    """One worker on the map. `looks` are its CSS classes, and `remark` says how many findings it has, if any."""

    name: str
    url: str
    looks: str
    figure: str
    remark: str


class TileGroup(NamedTuple):
    label: str
    url: str
    tiles: list[Tile]
    is_wide: bool = False

    @property
    def doubtful_count(self) -> int:
        return sum(1 for tile in self.tiles if tile.remark)


@reader_view
@require_safe
def cluster_map(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    frame, selection = viewing.frame, selection_of(viewing)
    shadings = [measure for definition in frame.definitions for measure in reversed(measures_of(frame, definition))]
    groupings = [Measure(each) for each in frame.definitions if each.valtype is not ValType.NUMERIC]
    shading = find_measure(frame, request.GET.get("shade", "")) or _usual_shading(shadings)
    grouping = _chosen_grouping(groupings, request.GET.get("group"))

    workers = selection.workers([measure for measure in (shading, grouping) if measure])
    context = {
        "selection": selection,
        "shadings": shadings,
        "groupings": groupings,
        "shading": shading,
        "grouping": grouping,
        "worker_count": len(workers),
    }
    if not (shading and workers):
        return viewing.render("library/map.html", context)

    measurements = [shading.take(frame, worker.values) for worker in workers]
    legend = legend_of(viewing, spread_of(shading, measurements))
    figures = {each: measurement_text(shading, each) for each in set(measurements)}
    tiles = []
    for worker, measurement, place in zip(workers, measurements, legend.spread.places, strict=True):
        tiles.append(_tile(viewing, worker, legend.bands[place].shade, figures[measurement]))

    groups = [TileGroup("", "", tiles)]
    if grouping:
        groups = _groups(viewing, grouping, _tiles_by_text(frame, grouping, workers, tiles))
    tile_size = _tile_size(len(workers))
    drawn = {
        "legend": legend,
        "groups": [group._replace(is_wide=len(group.tiles) > _FITS_A_COLUMN[tile_size]) for group in groups],
        "doubtful_count": sum(1 for worker in workers if worker.finding_count),
        "tile_size": tile_size,
    }
    return viewing.render("library/map.html", context | drawn)


def _usual_shading(shadings: Sequence[Measure]) -> Measure | None:
    """Choose the default shading: how full the hosts are, if anything says so."""

    def rank(measure: Measure) -> tuple[bool, ...]:
        is_use = measure.aspect is not Aspect.VALUE
        return not measure.definition.cluster_wide, measure.aspect is Aspect.SHARE, is_use, measure.is_numeric

    return max(shadings, key=rank, default=None)


def _chosen_grouping(groupings: Sequence[Measure], asked: str | None) -> Measure | None:
    """Choose what to group by. `asked` is None where the address does not say, and empty for no groups."""
    by_name = {measure.definition.name: measure for measure in groupings}
    if asked is not None:
        return by_name.get(asked)
    for name in _USUAL_GROUPS:
        if name in by_name:
            return by_name[name]
    return None


def _tile_size(worker_count: int) -> str:
    if worker_count <= NAMED_TILES:
        return "named"
    if worker_count <= ROOMY_TILES:
        return "roomy"
    return "dense"


def _tile(viewing: Viewing, worker: SurveyedWorker, shade: str, figure: str) -> Tile:
    url = viewing.worker_url(worker.name)
    if not worker.finding_count:
        return Tile(worker.name, url, shade, figure, "")
    noun = "finding" if worker.finding_count == 1 else "findings"
    return Tile(worker.name, url, f"{shade} flagged", figure, f", {worker.finding_count} {noun}")


def _tiles_by_text(
    frame: Cluster, grouping: Measure, workers: Sequence[SurveyedWorker], tiles: Sequence[Tile]
) -> dict[Measurement, list[Tile]]:
    grouped = defaultdict(list)
    for worker, tile in zip(workers, tiles, strict=True):
        grouped[grouping.take(frame, worker.values)].append(tile)
    return grouped


def _groups(viewing: Viewing, grouping: Measure, grouped: dict[Measurement, list[Tile]]) -> list[TileGroup]:
    """Group the tiles.

    In the order of their names. A text that is each host's own would make thousands, so the smallest share one.
    """

    def group_of(text: Measurement) -> TileGroup:
        url = viewing.grid_url(search_for(grouping, Band(exactly=text)))
        return TileGroup(measurement_text(grouping, text), url, grouped[text])

    texts = [text for text in grouped if isinstance(text, str)]
    texts.sort(key=lambda text: len(grouped[text]), reverse=True)
    largest, others = texts[:MOST_GROUPS], texts[MOST_GROUPS:]

    groups = [group_of(text) for text in sorted(largest, key=natural_key)]
    if others:
        tiles = [tile for text in others for tile in grouped[text]]
        groups.append(TileGroup(f"{len(others):,} more", "", tiles))
    if Gap.NOT_REPORTED in grouped:
        groups.append(group_of(Gap.NOT_REPORTED))
    return groups
