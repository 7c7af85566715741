import json

from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.scenario_json import cluster_as_json
from tests.support.clusters import SAMPLE


def test_the_json_that_a_program_gets_is_strict_and_holds_the_same_cluster():
    document = read_scenario(SAMPLE.replace("0.25", ".inf"))
    text = cluster_as_json(document)
    assert json.dumps(json.loads(text), allow_nan=False)
    assert read_scenario(text).cluster == document.cluster
