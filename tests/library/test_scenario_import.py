"""What an import of Slurm's output replaces, and what it keeps."""

import pytest

from scenarios.library.scenario_import import import_readings
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.readers.formats import read_inputs

NODES = "NodeName=cn1 CPUTot=8 RealMemory=1024 Gres=gpu:2\n"
LICENCES = "LicenseName=matlab Total=420 Used=213 Free=205\n"


@pytest.fixture
def upload(db, actor):
    return lambda text, slug="": import_readings(read_inputs([("nodes.txt", text.encode())], slug), actor)


def cluster(slug):
    return load_document(get_scenario(slug).current_version()).cluster


@pytest.mark.parametrize("texts", [(NODES, LICENCES), (LICENCES, NODES)])
def test_nodes_and_licences_each_replace_only_their_own_part(upload, texts):
    for text in texts:
        upload(text, "ours")
    assert cluster("ours").worker("cn1").values["cpus"].number == 8
    assert list(cluster("ours").shared) == ["matlab"]
    upload(NODES.replace("cn1", "cn2"), "ours")
    upload(LICENCES.replace("matlab", "vcs"), "ours")
    assert (list(cluster("ours").workers_by_name), list(cluster("ours").shared)) == (["cn2"], ["vcs"])


def test_a_licence_does_not_take_the_place_of_a_workers_resource(upload):
    upload(NODES, "ours")
    assert "both have gpu" in str(upload(LICENCES.replace("matlab", "gpu"), "ours").errors[0])
    assert not cluster("ours").definition("gpu").cluster_wide


def test_a_second_file_of_the_same_name_is_a_new_scenario(upload):
    texts = (NODES, NODES.replace("cn1", "other"), NODES)
    saved = [upload(text).saved[0] for text in texts]
    assert [(each.scenario.slug, each.outcome) for each in saved] == [
        ("nodes", "created"),
        ("nodes-2", "created"),
        ("nodes", "unchanged"),
    ]
    assert list(cluster("nodes").workers_by_name) == ["cn1"]


def test_the_page_says_where_a_licences_used_figure_comes_from(upload, client):
    upload(LICENCES, "ours")
    page = client.get("/scenarios/ours/resources/").text
    assert "215" in page
    assert "Total less Free" in page
    assert "213" in page
