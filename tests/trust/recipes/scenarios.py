from dataclasses import replace

from scenarios.git.provenance import Provenance
from scenarios.library.editing import save_details
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.runs.running.sent_versions import versions_for
from tests.support.clusters import SAMPLE
from tests.support.writes import ACTOR, Write, recipe

AT = "/scenarios/sample"


@recipe("scenario-new")
def new_scenario():
    return Write("/scenarios/-/new/", {"slug": "fresh"})


@recipe("scenario-upload")
def paste():
    return Write("/scenarios/-/upload/", {"text": "NodeName=n1 CPUTot=4 CPUAlloc=0 RealMemory=1000 State=IDLE\n"})


@recipe("scenario-restore")
def restore():
    save_details(get_scenario("sample").current_version(), "Edited", "", ["bug-1800"], ACTOR)
    return Write(f"{AT}/restore/", {"number": 1, "seen": 2})


@recipe("scenario-settle")
def settle():
    seen = get_scenario("sample").current_version()
    save_details(seen, "Edited", "", ["bug-1800"], ACTOR)
    versions_for([replace(load_document(seen), title="From the file")], Provenance("7"), ACTOR)
    return Write(f"{AT}/settle/", {"side": "file", "seen": 2, "sent": 3})


@recipe("scenario-archive")
def archive():
    return Write(f"{AT}/archive/")


@recipe("scenario-clone")
def clone():
    return Write(f"{AT}/clone/", {"slug": "copy", "resources": "cpus", "seen": 1})


@recipe("scenario-clone")
def trim():
    return Write(f"{AT}/clone/", {"trim": "", "resources": "cpus", "seen": 1})


@recipe("edit-details")
def details():
    return Write(f"{AT}/edit/", {"title": "Edited", "seen": 1})


@recipe("edit-worker")
def add_a_worker():
    return Write(f"{AT}/edit/worker/", {"name": "node1", "value-cpus": "4", "seen": 1})


@recipe("edit-resource")
def add_a_resource():
    return Write(f"{AT}/edit/resource/", {"name": "gpus", "valtype": "numeric", "seen": 1})


@recipe("edit-pool")
def pool():
    return Write(f"{AT}/edit/pool/", {"value-licenses": "20", "seen": 1})


@recipe("edit-check")
def add_a_check():
    return Write(f"{AT}/edit/check/", {"command": "trace all", "match": "values", "units": "both", "seen": 1})


@recipe("edit-check")
def remove_a_check():
    return Write(f"{AT}/edit/check/?name=1", {"remove": "", "seen": 1})


@recipe("PUT /api/v1/scenarios/{slug}")
def put():
    return Write("/api/v1/scenarios/twin", SAMPLE)


@recipe("POST /api/v1/scenario-sync")
def sync_a_file():
    return Write("/api/v1/scenario-sync", {"folder": {"key": "here"}, "scenario": "slug: new\nsteps: [help]\n"})


@recipe("PUT /api/v1/scenario-sync")
def note_a_sync():
    return Write("/api/v1/scenario-sync", {"folder": {"key": "here"}, "numbers": {"sample": 1}})
