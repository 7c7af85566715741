"""A large import, whose workers are written ahead of its version."""

from datetime import timedelta

import pytest
from django.db import transaction
from django.db.models import F

from scenarios.errors import RefusedError
from scenarios.library import stored_workers
from scenarios.library.models.clusters import Worker, WorkerValue
from scenarios.library.models.scenarios import Scenario
from scenarios.library.saving import commit, create_scenario, save_scenario
from scenarios.library.snapshots import load_document
from scenarios.library.staging import clear_abandoned, staging
from scenarios.readers.scenario_file import read_scenario

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(stored_workers, "VALUES_A_STEP", 2)


def document(names="abcdef", slots=1, resource="slots"):
    workers = [f"  - {{name: {name}, values: {{{resource}: {slots + ord(name)}}}}}" for name in names]
    lines = ["slug: big", f"resources: [{{name: {resource}, valtype: numeric}}]", "workers:", *workers]
    return read_scenario("\n".join(lines))


def stored(number=None):
    scenario = Scenario.objects.get(slug="big")
    return load_document(scenario.versions.get(number=number or scenario.version_number))


def waiting():
    return Worker.objects.filter(scenario=None).count()


def finish(wanted, staged, actor):
    with transaction.atomic():
        scenario, _ = Scenario.objects.get_or_create(slug="big")
        scenario.refresh_from_db()
        commit(scenario, wanted, actor, "Imported", staged=staged)


def test_nothing_is_seen_until_the_version_adopts_the_very_rows_written_ahead(actor):
    with staging(document()) as staged:
        assert (waiting(), Scenario.objects.exists()) == (6, False)
        written = set(Worker.objects.values_list("pk", flat=True))
        finish(document(), staged, actor)
    assert stored() == document()
    assert set(Worker.objects.values_list("pk", flat=True)) == written


def test_only_changed_workers_are_written_and_the_earlier_version_stays(actor):
    save_scenario(document(), actor)
    later = document("abcuvwxyz")
    with staging(later) as staged:
        assert (waiting(), stored()) == (6, document())
        finish(later, staged, actor)
    assert (stored(1), stored(2)) == (document(), later)
    assert save_scenario(later, actor).outcome == "unchanged"


@pytest.mark.parametrize("exists", [False, True], ids=["new", "known"])
@pytest.mark.parametrize(
    "other", [document("fedxyz"), document("abc", 7), document("ab", resource="cores")], ids=["moved", "same", "other"]
)
def test_an_import_is_exact_although_someone_saved_the_scenario_meanwhile(actor, exists, other):
    if exists:
        save_scenario(document("ax"), actor)
    wanted = document(slots=7)
    with staging(wanted) as staged:
        theirs = save_scenario(other, actor).scenario.version_number
        finish(wanted, staged, actor)
    assert (stored(theirs), stored(), waiting()) == (other, wanted, 0)


def test_a_refused_import_leaves_no_worker_behind(actor):
    save_scenario(document("a"), actor)
    with pytest.raises(RefusedError, match="already"):
        create_scenario(document(slots=7), actor)
    assert (stored(), Worker.objects.count(), WorkerValue.objects.count()) == (document("a"), 1, 1)


def test_only_old_rows_are_cleared_away_and_an_import_that_lost_some_is_refused(actor):
    with staging(document()) as staged:
        Worker.objects.filter(name="b").update(staged=F("staged") - timedelta(hours=2))
        clear_abandoned()
        assert waiting() == 5
        with pytest.raises(RefusedError, match="run it again"):
            finish(document(), staged, actor)
    assert (Scenario.objects.count(), Worker.objects.count()) == (0, 0)
