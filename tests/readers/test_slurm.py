import json
from itertools import permutations

import pytest

from scenarios.cluster import Value
from scenarios.readers.formats import read_inputs

NODE = """\
NodeName=n1 Arch=aarch64 CoresPerSocket=8
   CPUAlloc=3 CPUTot=16 CPULoad=N/A
   AvailableFeatures=ib,gpu,knl
   ActiveFeatures=ib,gpu
   Gres=gpu:a100_1g.5gb:7(S:0,1),gpu:t4:1,bandwidth:no_consume:4G,burst:2GB
   OS=Linux 6.1 #1 SMP opt=x
   RealMemory=4096 AllocMem=1024 FreeMem=100 Sockets=2
   State=IDLE+DRAIN ThreadsPerCore=1 TmpDisk=0
   Partitions=short
   AllocTRES=cpu=3,mem=1G,gres/gpu=2,gres/gpu:a100_1g.5gb=2
   Reason=set CPUTot=1 by mistake [root@2026-01-01T00:00:00]
"""
LICENCES = "LicenseName=solver@db\n    Total=10 Used=3 Free=7 Reserved=0 Remote=yes\n"


def read(*texts):
    (reading,) = read_inputs((f"file{n}", text.encode()) for n, text in enumerate(texts))
    return getattr(reading, "document", reading)


def figures(cluster, name):
    return {key: value[1:] if value.used_text else value.text for key, value in cluster.worker(name).values.items()}


@pytest.mark.parametrize(
    "text", [NODE, " ".join(NODE.split()), "\ufeff$ scontrol show nodes\r\n" + NODE.replace("\n", "\r\n\r\n")]
)
def test_a_node_becomes_a_worker_however_it_is_laid_out(text):
    assert figures(read(text).cluster, "n1") == {
        "arch": "aarch64",
        "state": "IDLE+DRAIN",
        "partitions": "short",
        "os": "Linux 6.1 #1 SMP opt=x",
        "reason": "set CPUTot=1 by mistake [root@2026-01-01T00:00:00]",
        "cpus": ("16", "3"),
        "maxmem": "4294967296",
        "mem": ("3221225472", "1073741824"),
        "maxtmp": "0",
        "freemem": "104857600",
        "gpu": ("8", "2"),
        "gpu:a100_1g.5gb": ("7", "2"),
        "gpu:t4": "1",
        "bandwidth": "4294967296",
        "burst": "2000000000",
        "ib": "true",
        "feature:gpu": "true",
        "knl": "false",
    }


def test_gres_is_consumable_unless_marked_otherwise():
    cluster = read(NODE).cluster
    assert [cluster.definition(name).consumable for name in ("gpu", "cpus", "mem", "bandwidth")] == [True] * 3 + [False]


@pytest.mark.parametrize(
    "nothing",
    [
        "N/A",
        "n/a",
        "n/s",
        "(null)",
        "None",
        "INFINITE",
        "",
        None,
        {"set": False, "number": 0},
        {"set": True, "infinite": True, "number": 0},
        2**32 - 2,
        2**64 - 2,
        -2,
        18446744073709552000,
        float(2**64),
    ],
)
def test_no_value_is_never_zero(nothing):
    node = {"name": "n", "cpus": 4} | dict.fromkeys(
        ["real_memory", "free_mem", "cpu_load", "gres", "features"], nothing
    )
    assert figures(read(json.dumps({"nodes": [node]})).cluster, "n") == {"cpus": "4"}


def test_json_has_the_load_in_hundredths_and_features_as_text_or_a_list():
    nodes = [
        {"name": "a", "cpus": 1, "cpu_load": 1208, "features": "x,y", "state": "idle", "state_flags": ["DRAIN"]},
        {"name": "b", "cpus": 1, "cpu_load": {"set": True, "number": 7.0}, "features": ["x"], "state": ["DOWN"]},
    ]
    cluster = read(json.dumps({"nodes": nodes})).cluster
    assert figures(cluster, "a") == {"cpus": "1", "load": "12.08", "x": "true", "y": "true", "state": "IDLE+DRAIN"}
    assert figures(cluster, "b") == {"cpus": "1", "load": "0.07", "x": "true", "state": "DOWN"}


@pytest.mark.parametrize(
    "files", [(NODE, LICENCES), (NODE + LICENCES,), (LICENCES + '{"nodes": [{"name": "n1", "cpus": 16}]}',)]
)
def test_nodes_and_licences_together_make_one_scenario(files):
    cluster = read(*files).cluster
    assert [worker.name for worker in cluster.workers] == ["n1"]
    assert cluster.shared == {"solver@db": Value("fvalue", "10", "3")}
    assert cluster.definition("solver@db").cluster_wide


@pytest.mark.parametrize(
    ("reason", "rest"),
    [
        ("fan=dead [root@2026-01-01T00:00:00]", "TLSCertTokenSet=No TLSCertLastRenewal=None Topology=tree:s1"),
        ("fan=dead [root@2026-01-01T00:00:00]", "KeyOfALaterVersion=1"),
        ("Not responding", "TLSCertTokenSet=No Topology=tree:s1"),
        ("Not responding", "Topology=tree:s1"),
    ],
)
def test_a_reason_on_one_line_ends_at_the_next_key(reason, rest):
    assert figures(read(f"NodeName=n Reason={reason} {rest}").cluster, "n") == {"reason": reason}


@pytest.mark.parametrize(
    ("text", "used"),
    [
        ("LicenseName=x Total=100 Used=5 Free=20", "80"),
        ('{"licenses": [{"LicenseName": "x", "Total": 100, "Used": 5, "Free": 20}]}', "80"),
        ("LicenseName=x Total=100 Used=5", "5"),
        ("LicenseName=x Total=100 Used=120 Free=0", "120"),
        ("LicenseName=x Total=100 Used=120 Free=4294967276", "120"),
    ],
)
def test_a_licence_has_as_many_free_as_slurm_says(text, used):
    assert read(text).cluster.shared == {"x": Value("fvalue", "100", used)}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_top_layer_stands_for_a_hierarchical_resource(order):
    layers = [
        "LicenseName=power\n    Total=40 Used=1 Free=39 Remote=no\n    Nodes=n[01-08] Mode=2\n",
        "LicenseName=power\n    Total=70 Used=2 Free=68 Remote=no\n    Nodes=n[09,11-16],g1 Mode=2\n",
        "LicenseName=power\n    Total=60 Used=3 Free=57 Remote=no\n    Nodes=n[01-16],g1 Mode=2\n",
    ]
    assert read("".join(layers[at] for at in order)).cluster.shared == {"power": Value("fvalue", "60", "3")}


def test_without_their_nodes_the_largest_layer_is_the_top_one():
    text = "LicenseName=power Total=40 Used=1\nLicenseName=power Total=90 Used=3\n"
    assert read(text).cluster.shared == {"power": Value("fvalue", "90", "3")}


@pytest.mark.parametrize(
    "text",
    ["NodeName=n CPUTot=1 Partitions=infinite", '{"nodes": [{"name": "n", "cpus": 1, "partitions": ["infinite"]}]}'],
)
def test_a_partition_named_infinite_is_kept(text):
    assert figures(read(text).cluster, "n") == {"cpus": "1", "partitions": "infinite"}


def test_a_feature_is_false_where_none_is_active():
    assert figures(read("NodeName=n AvailableFeatures=flat ActiveFeatures=(null)").cluster, "n") == {"flat": "false"}


def test_a_node_in_two_partitions_is_one_node():
    (worker,) = read(NODE + NODE.replace("short", "long")).cluster.workers
    assert (worker.values["partitions"].text, worker.values["cpus"].text) == ("short,long", "16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"sinfo": [{"nodes": {"total": 4}}]}', "use `scontrol show nodes --json`"),
        ('{"nodes": [{"name": "a", "cpus": 1}', "edited or cut short?"),
        ('{"licenses": [{"Total": 1, "Used": 0}]}', "licence number 1 has no name"),
        ('{"nodes": [], "set": true, "number": 4}', "no list of nodes or licences"),
        ('{"jobs": [{"name": "train.sh", "nodes": "cn1", "cpus": 4}]}', "no list of nodes or licences"),
        ('{"nodes": []}', "lists no node and no licence"),
        ('{"nodes": ' + "[" * 40 + "]" * 40 + "}", "limit of 32"),
        ('{"nodes": ' + "[" * 100_000, "limit of 32"),
        ("NodeName=a CPUTot=many", "CPUTot of 'a' is 'many', which is not a number"),
    ],
    ids=lambda text: text[:30],
)
def test_unusable_output_is_refused_with_its_cause(text, message):
    assert message in str(read(text))


@pytest.mark.parametrize(
    ("name", "nodes", "node", "memory"),
    [
        ("slurmrestd_nodes_25.11.json", 8, "cn1", "137438953472"),
        ("sinfo_21.08.json", 4, "cs2.example.company.com", "524288000000"),
        ("scontrol_node_mila.txt", 1, "test-node", "405399404544"),
    ],
)
def test_public_captures_give_their_known_figures(shared, name, nodes, node, memory):
    cluster = read(*((shared / "slurm" / each).read_text() for each in (name, "scontrol_lic_23.02.json"))).cluster
    assert len(cluster.workers) == nodes
    assert figures(cluster, node)["maxmem"] == memory
    # Slurm's jobs use 213, and two more are taken elsewhere: it says that 205 are free.
    assert cluster.shared == {"AscentLintBase": Value("fvalue", "420", "215")}
