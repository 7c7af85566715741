from dataclasses import replace

import pytest
from django.db import IntegrityError, transaction
from hypothesis import given

from scenarios.bugs.editing import create_bug, get_bug, values_of
from scenarios.cluster import Check, Value, Worker
from scenarios.errors import RefusedError, StaleError
from scenarios.library import editing
from scenarios.library.models import clusters
from scenarios.library.models.scenarios import Scenario
from scenarios.library.saving import create_scenario, rename_bug, save_scenario
from scenarios.library.snapshots import get_version, load_cluster, load_document
from scenarios.readers.scenario_file import read_scenario
from tests.support.clusters import SAMPLE, documents


@pytest.fixture
def first(stored):
    return stored(SAMPLE).current_version()


def newest(version):
    return Scenario.objects.get(pk=version.scenario_id).current_version()


@given(documents(), documents())
def test_every_version_comes_back_from_the_database_as_it_went_in(db, actor, earlier, later):
    scenario = save_scenario(earlier, actor).scenario
    version = scenario.current_version()
    assert load_document(save_scenario(later, actor).scenario.current_version()) == later
    assert load_document(version) == earlier


def test_importing_the_same_again_changes_nothing(first, actor):
    assert save_scenario(read_scenario(SAMPLE), actor).outcome == "unchanged"
    assert newest(first) == first


def test_a_new_version_stores_only_the_workers_that_changed(first, stored):
    stored(SAMPLE.replace("cpus: 8", "cpus: 9"))
    assert sorted(clusters.Worker.objects.values_list("name", "added")) == [("pc13v", 1), ("pc9v", 1), ("pc9v", 2)]


def test_importing_over_browser_edits_keeps_them_and_says_so(first, actor):
    editing.save_details(first, "Mine", "", [], actor)
    saved = save_scenario(read_scenario(SAMPLE), actor._replace(via="import"))
    assert "edited in the browser by editor. Those edits are kept in its history as version 2" in saved.warnings[0]
    assert (get_version(saved.scenario, 2).title, saved.scenario.title) == ("Mine", "")


def test_a_slug_that_is_taken_in_any_case_is_refused_and_changes_nothing(first, actor):
    with pytest.raises(RefusedError, match="already"):
        create_scenario(replace(read_scenario(SAMPLE), slug="SAMPLE", title="Other"), actor)
    assert newest(first) == first


def test_a_link_to_a_missing_bug_holds_once_the_bug_arrives(first, actor):
    assert not first.scenario.bugs.exists()
    bug = create_bug(actor, title="Late", public_id="BUG-1800")
    assert list(first.scenario.bugs.all()) == [bug]


def test_linking_from_the_scenarios_side_is_on_the_bugs_timeline(first, actor):
    bug = create_bug(actor, title="Other", public_id="bug-2")
    editing.save_details(first, "", "", ["BUG-2"], actor)
    editing.restore_version(newest(first), first, actor)
    events = bug.events.filter(new="sample").order_by("pk")
    assert [event.kind for event in events] == ["linked the scenario", "unlinked the scenario"]


def test_a_record_that_lists_its_scenarios_follows_a_link_made_from_the_other_side(first, actor, stored):
    create_bug(actor, title="Other", public_id="bug-2", scenarios=["sample"])
    stored("{slug: second, resources: [], bugs: [bug-2]}")
    editing.restore_version(newest(first), first, actor)
    assert values_of(get_bug("bug-2"))["scenarios"] == ["second"]


def test_edits_of_different_parts_from_the_same_version_both_stand(first, actor):
    editing.save_workers(first, "pc9v", [Worker("renamed", {"cpus": Value.of(2)})], actor)
    editing.save_workers(first, "", [Worker("added")], actor)
    editing.save_check(first, None, Check("trace all"), actor)
    editing.save_details(first, "Titled", "", ["bug-1"], actor)
    document = load_document(newest(first))
    assert [worker.name for worker in document.cluster.workers] == ["pc13v", "renamed", "added"]
    assert (document.title, len(document.checks)) == ("Titled", 2)


@pytest.mark.parametrize(
    "edit",
    [
        lambda seen, actor: editing.save_workers(seen, "pc9v", [Worker("pc9v")], actor),
        lambda seen, actor: editing.save_pool(seen, {}, actor),
        lambda seen, actor: editing.save_details(seen, "New", "", [], actor),
        lambda seen, actor: editing.save_check(seen, 0, None, actor),
        lambda seen, actor: editing.trim_scenario(seen, ["pc9v"], ["cpus"], actor),
    ],
)
def test_an_edit_of_a_part_that_has_moved_is_refused(first, actor, edit):
    edit(first, actor)
    with pytest.raises(StaleError):
        edit(first, actor)
    assert newest(first).number == 2


def test_a_change_to_the_pool_renews_the_findings_of_its_replicas(first, actor):
    editing.save_pool(first, {**load_cluster(first).shared, "licenses": Value.of(11, 3)}, actor)
    assert (first.finding_count, newest(first).finding_count) == (2, 3)


def test_renaming_a_resource_carries_its_values_along(first, actor):
    cpus = load_cluster(first).definition("cpus")
    editing.save_definition(first, "cpus", replace(cpus, name="cores"), "", actor)
    assert [worker.values["cores"].text for worker in load_cluster(newest(first)).workers] == ["16", "8"]


@pytest.mark.parametrize(
    "change", [{"text": "maybe", "wire": "bvalue"}, {"resource_id": "another value's"}], ids=["boolean", "twice"]
)
def test_the_database_itself_refuses_impossible_values(first, change):
    one, other = clusters.WorkerValue.objects.filter(worker__name="pc13v")[:2]
    change = {"resource_id": other.resource_id} if "resource_id" in change else change
    with pytest.raises(IntegrityError), transaction.atomic():
        clusters.WorkerValue.objects.filter(pk=one.pk).update(**change)


def test_steps_follow_a_bug_that_is_renumbered(stored, actor):
    text = "{slug: s, bugs: [bug-1], resources: [], steps: [{run: status, contains: [up], bug: bug-1}]}"
    version = stored(text).current_version()
    rename_bug("bug-1", "bug-2", actor)
    assert [step.bug for step in load_document(newest(version)).steps] == ["bug-2"]
