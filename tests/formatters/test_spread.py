import math

from hypothesis import given
from hypothesis import strategies as st

from scenarios.cluster import Cluster, Definition, ValType, Value
from scenarios.cluster.measures import Gap, Measure
from scenarios.cluster.spread import spread_of
from scenarios.formatters.measures import band_text
from scenarios.readers.worker_search import read_search, search_for

GB = 2**30
figures = st.floats(allow_nan=False) | st.integers(-(2**63), 2**64 - 1) | st.integers(0, 100)


def measure_of(name):
    return Measure(Definition(name, ValType.NUMERIC))


def test_one_wild_host_does_not_squeeze_the_others_into_one_band():
    measure = measure_of("maxmem")
    spread = spread_of(measure, [*range(0, 48 * GB, GB), 80 * 1024 * GB, Gap.NOT_REPORTED])
    labels = [band_text(measure, band) for band in spread.bands]
    assert labels[:3] == ["0 B", "0 B – 8 GB", "8 GB – 16 GB"]
    assert labels[-2:] == ["over 48 GB", "not reported"]
    assert spread.counts == [1, 8, 8, 8, 8, 8, 7, 1, 1]


@given(st.sampled_from(["load", "maxmem", "swp"]), st.lists(figures, min_size=1, max_size=30))
def test_a_bands_search_finds_its_own_figures_and_no_others(name, numbers):
    measure = measure_of(name)
    cluster = Cluster([measure.definition])
    values = [{name: Value.of(number)} for number in numbers]
    spread = spread_of(measure, [measure.take(cluster, each) for each in values])
    assert len(spread.bands) <= 10
    for place, band in enumerate(spread.bands):
        assert band_text(measure, band)
        search = read_search(search_for(measure, band), cluster)
        assert not search.mistakes
        found = [all(condition.holds(cluster, each) for condition in search.conditions) for each in values]
        assert found == [each == place for each in spread.places]


def test_nan_is_a_gap_and_never_a_figure():
    measure = measure_of("load")
    assert measure.take(Cluster(), {"load": Value.of(math.nan)}) is Gap.NOT_A_NUMBER
