"""A pull request's answer: its base, what it owes, and which failures are its own."""

import hashlib
from dataclasses import replace
from itertools import permutations

import pytest
from django.db import transaction

from scenarios.gate.answer import gate_of
from scenarios.gate.facts import CheckName
from scenarios.gate.retiring import retire
from scenarios.gate.waivers import waive
from scenarios.git.declaration import Declaration
from scenarios.git.provenance import CommitFacts, Provenance
from scenarios.guards.importing import import_cases
from scenarios.readers.rules import USUAL_RULES
from scenarios.runs.history.withdrawing import withdraw_run
from scenarios.runs.models.runs import Build
from scenarios.runs.running.keeping import Roster, keep_suite
from tests.support.gitea_suites import CI, CRASH, keep
from tests.support.history import FAIL, LEAK, PASS, transcript
from tests.support.releases import EDITOR, cases, guarded_bug

pytestmark = pytest.mark.django_db

# m1 - m2 - m3 - merged        r1 and f1 fork from m1, and p1 from m2. s1 is stacked on p1.
PARENTS = {
    "m1": [],
    "m2": ["m1"],
    "m3": ["m2"],
    "p1": ["m2"],
    "s1": ["p1"],
    "r1": ["m1"],
    "f1": ["r1"],
    "merged": ["m3", "p1"],
}


def sha(name):
    return hashlib.sha1(name.encode()).hexdigest()


def history(name):
    commits = {sha(name): CommitFacts(tuple(map(sha, PARENTS[name])), list(PARENTS).index(name) + 1)}
    for parent in PARENTS[name]:
        commits |= history(parent)
    return commits


def on_main(name, said, **options):
    return keep(sha(name), said, **{"branch": "main", "commits": history(name), **options})


def on_pull(said, name="p1", **options):
    return keep(sha(name), said, **{"branch": "topic", "pr": 7, "base": "main", "commits": history(name), **options})


def origin(name, *slugs, **said):
    """Of main, or for p1 of the pull request, in a project that declares these scenarios."""
    sent = {"branch": "topic", "pr": 7} if name == "p1" else {"branch": "main"}
    declaration = Declaration(scenarios={slug: [] for slug in slugs})
    return Provenance(commit=sha(name), commits=history(name), **{"declaration": declaration, **sent, **said})


def play(provenance, *played):
    return keep_suite(provenance, [(each, transcript(printed)) for each, printed in played], USUAL_RULES, CI)


def gate(name="p1"):
    return gate_of(Build.objects.get(commit=sha(name)))


def answer(name="p1"):
    found = gate(name)
    return found.state, [(kind.name, finding.name) for kind, findings in found.lists for finding in findings]


OTHER = replace(LEAK, slug="other", bugs=())


def test_a_pull_request_is_compared_with_its_merge_base_and_not_with_the_tip():
    on_main("m2", {"breaks": "ok", "mends": "bad", "stays": "bad", "fine": "ok"})
    on_main("m3", {"breaks": "bad", "mends": "ok", "stays": "ok", "fine": "ok"})
    on_pull({"breaks": "bad", "mends": "ok", "stays": "bad", "fine": "ok"})
    assert answer() == ("failure", [("failure", "breaks"), ("newly_fixed", "mends"), ("already_failing", "stays")])


def test_the_gate_of_a_pull_request_names_it(client_as):
    on_pull({"a": "ok"})
    page = client_as("reader").get(gate().url).text
    assert "pull request #7" in page and "topic into main" in page


def test_what_fails_on_the_base_fails_the_main_line_but_no_pull_request():
    on_main("m2", {"a": "bad"})
    on_pull({"a": "bad"})
    on_main("m3", {"a": "bad"})
    assert (gate().state, gate("m3").state) == ("success", "failure")


def test_only_the_same_steps_and_the_same_crashes_are_excused():
    two_steps = replace(OTHER, steps=(*LEAK.steps, replace(LEAK.steps[0], run="info jobs")))

    def printing(*lines):
        typed = [
            replace(transcript(line).typed[0], command=step.run)
            for line, step in zip(lines, two_steps.steps, strict=True)
        ]
        return [(two_steps, replace(transcript(PASS), typed=tuple(typed)))]

    on_main("m2", {"a": "bad", "b": CRASH})
    keep_suite(origin("m2", declaration=None), printing(FAIL, PASS), USUAL_RULES, CI)
    on_pull({"a": CRASH, "b": CRASH})
    keep_suite(origin("p1", declaration=None), printing(FAIL, FAIL), USUAL_RULES, CI)
    assert answer() == ("failure", [("crash", "a"), ("failure", "other"), ("already_failing", "b")])


def test_the_order_of_arrival_does_not_change_the_base():
    arrivals = [
        lambda: on_main("m1", {"a": "ok"}),
        lambda: on_main("m2", {"a": "bad"}),
        lambda: on_main("merged", {"a": "ok"}),
        lambda: on_pull({"a": "bad"}),
    ]
    for order in list(permutations(arrivals))[::3]:
        with transaction.atomic():
            for arrive in order:
                arrive()
            assert (gate().base.build.commit, gate().state) == (sha("m2"), "success")
            transaction.set_rollback(True)


def test_a_build_before_the_merge_base_excuses_nothing():
    on_main("m1", {"a": "bad"})
    on_pull({"a": "bad"}, merge_base=sha("m2"))
    assert (gate().base.build.commit, gate().state) == (sha("m1"), "failure")
    on_main("m2", {"a": "bad"})
    assert gate().state == "success"


def test_a_pull_request_for_a_release_or_for_another_one_is_compared_with_that(settings):
    settings.BRANCHES = ["release/*"]
    on_main("m2", {"a": "ok"})
    on_pull({"a": "bad"}, "f1", pr=8, base="release/1")
    on_pull({"a": "bad"}, "s1", branch="more", pr=9, base="topic")
    on_main("r1", {"a": "bad"}, branch="release/1")
    on_pull({"a": "bad"})
    assert [(gate(name).base.branch, gate(name).state) for name in ("f1", "s1")] == [
        ("release/1", "success"),
        ("topic", "success"),
    ]


def test_without_a_base_every_failure_counts_and_one_paste_is_not_all():
    on_main("m2", {"a": "bad"})
    on_pull({"a": "bad"}, commits={})
    on_pull({"a": "ok"}, "s1", commits={}, roster=False)
    assert (gate().base.build, gate().state, gate("s1").state) == (None, "failure", "pending")


def test_edited_added_and_removed_scenarios_are_named_but_a_new_title_is_not():
    on_main("m2", {"edited": "ok", "retitled": "ok", "gone": "ok"})
    said = {"edited": ("new", "new"), "retitled": ("ok", "ok", "Other"), "new": "ok"}
    on_pull(said, declaration=Declaration(scenarios={slug: [] for slug in said}))
    notes = {finding.name: finding.note for finding in gate().findings}
    assert (gate().state, notes) == ("success", {"edited": "changed", "new": "added", "gone": "removed"})


def test_it_is_pending_until_all_that_it_declares_has_come():
    declared = Declaration(scenarios={"a": [], "B": [], "c": ["asan"]}, variants=["", "asan"], tests=["asan"])
    on_pull({"a": "ok"}, declaration=declared)
    assert answer() == ("pending", [("missing_variant", "asan"), ("missing_result", "B")])
    on_pull({"b": "ok"})
    on_pull({"a": "ok", "b": "ok"}, variant="asan")
    assert answer() == ("pending", [("missing_result", "c"), ("missing_result", "its unit tests")])
    assert [gate().for_variant(variant)[0] for variant in ("", "asan")] == ["success", "pending"]
    on_pull({"c": "ok"}, variant="asan")
    import_cases(origin("p1", declaration=declared, variant="asan"), cases(test_kill="passed"), CI)
    assert answer() == ("success", [])


def test_of_a_sort_that_it_does_not_declare_it_owes_what_its_base_had():
    on_main("m2", {"a": "ok", "b": "ok"})
    on_main("m2", {"a": "ok"}, variant="asan")
    import_cases(origin("m2", declaration=None), cases(test_kill="passed"), CI)
    on_pull({"a": "ok"})
    assert answer() == (
        "pending",
        [("missing_variant", "asan"), ("missing_result", "b"), ("missing_result", "its unit tests")],
    )
    assert "xceweb.toml" in gate().blockers[0].note
    on_pull({"a": "ok"}, declaration=Declaration(scenarios={"a": []}, variants=[""], tests=[]))
    assert gate().state == "success"


def test_a_failed_build_blocks_until_its_variant_has_reported():
    keep_suite(origin("p1", "other"), [], USUAL_RULES, CI, build_failure="sim.c:3: error")
    assert (gate().state, gate().blockers[0].detail) == ("failure", "sim.c:3: error")
    play(origin("p1", "other"), (OTHER, PASS))
    assert answer() == ("success", [])


def test_what_a_failed_build_kept_from_running_is_listed_only_once_that_is_waived(actor):
    declared = Declaration(scenarios={"other": []}, variants=["", "asan"])
    keep_suite(origin("p1", declaration=declared), [], USUAL_RULES, CI, build_failure="sim.c:3: error")
    assert answer() == ("failure", [("failed_build", "default"), ("missing_variant", "asan")])
    assert gate().for_variant("") == ("failure", "1 failed build")
    waive(gate(), gate().blockers[0].id, "The compiler is down", actor)
    owed = [("no_results", "this build"), ("missing_variant", "default"), ("missing_variant", "asan")]
    assert answer() == ("pending", owed)


def test_a_later_pass_makes_a_failure_flaky_which_blocks_only_if_it_crashed():
    on_pull({"a": "bad"})
    on_pull({"a": "ok"})
    assert (gate().state, gate().summary) == ("success", "Nothing blocks it; 1 flaky result")
    on_pull({"b": CRASH})
    on_pull({"b": "ok"})
    assert answer() == ("failure", [("crash", "b"), ("flaky", "a")])


def test_a_pass_by_another_text_of_the_scenario_clears_no_failure():
    on_pull({"a": "bad"})
    on_pull({"a": ("bad", "bad")})
    assert gate().state == "failure"


def test_a_withdrawn_pass_is_owed_until_it_is_run_again():
    [(run, _)] = on_pull({"a": "ok"}, roster=Roster(["a"])).runs
    withdraw_run(run, "The wrong binary", CI)
    assert gate().state == "pending"
    on_pull({"a": "ok"})
    assert gate().state == "success"


def test_a_unit_test_counts_as_a_scenario_does():
    guarded_bug("test_kill")
    import_cases(origin("m2"), cases(test_kill="passed", test_sort="failed", test_wait="failed"), CI)
    import_cases(origin("p1"), cases(test_kill="failed", test_sort="failed", test_wait="error"), CI)
    assert answer() == (
        "failure",
        [("failing_guard", "queue::test_kill"), ("crash", "queue::test_wait"), ("already_failing", "queue::test_sort")],
    )


@pytest.mark.parametrize("on_the_base", [PASS, FAIL])
@pytest.mark.parametrize(
    "changed",
    [None, replace(LEAK, known_open=True), replace(LEAK, bugs=()), replace(LEAK, steps=(LEAK.steps[0].unjudged(),))],
)
def test_taking_away_a_fixed_bugs_guard_blocks_until_it_is_waived(on_the_base, changed):
    guarded_bug()
    play(origin("m2", "leak", "other"), (LEAK, on_the_base), (OTHER, PASS))
    kept = [(changed, on_the_base)] if changed else []
    play(origin("p1", "other", *(each.slug for each, _ in kept)), (OTHER, PASS), *kept)
    [blocker] = gate().blockers
    assert (gate().state, blocker.kind.name, blocker.name) == ("failure", "missing_guard", "leak")
    waive(gate(), blocker.id, "It moves to a unit test", EDITOR)
    assert gate().state == "success"


def with_asan(name, leak_in, release_only):
    scenarios = {"leak": [leak_in], "other": []}
    declaration = Declaration(scenarios=scenarios, variants=["", "asan"], release_only=release_only)
    return origin(name, declaration=declaration)


@pytest.mark.parametrize(
    ("ran_in", "left_before", "state"),
    [("asan", [], "failure"), ("", ["asan"], "failure"), ("asan", ["asan"], "success")],
)
def test_a_guard_that_it_newly_leaves_to_releases_is_left_out(ran_in, left_before, state):
    guarded_bug()
    base = with_asan("m2", ran_in, left_before)
    for variant in ("", "asan"):
        play(replace(base, variant=variant), (OTHER, PASS), *[(LEAK, PASS)] * (variant == ran_in))
    play(with_asan("p1", "asan", ["asan"]), (OTHER, PASS))
    blockers = [(each.kind.name, each.name) for each in gate().blockers]
    assert (gate().state, blockers) == (state, [("missing_guard", "leak")] * (state == "failure"))


@pytest.mark.parametrize(
    ("declared", "note"),
    [
        ({"variants": [""]}, "this variant is removed"),
        ({"variants": ["", "asan"], "release_only": ["asan"]}, "this variant is left to releases"),
    ],
)
def test_a_variant_that_it_gives_up_is_listed(declared, note):
    for variant in ("", "asan"):
        play(origin("m2", "other", variant=variant), (OTHER, PASS))
    play(origin("p1", declaration=Declaration(scenarios={"other": []}, **declared)), (OTHER, PASS))
    assert (gate().state, [(each.name, each.note) for each in gate().findings]) == ("success", [("asan", note)])


def test_a_changed_expectation_says_that_it_guards_a_fixed_bug():
    guarded_bug()
    play(origin("m2", "leak"), (LEAK, PASS))
    play(origin("p1", "leak"), (replace(LEAK, steps=(replace(LEAK.steps[0], expect=f"{FAIL}\n"),)), FAIL))
    [edit] = gate().findings
    assert (edit.note, [bug.id for bug in edit.bugs]) == ("changed, and it guards a fixed bug", ["bug-7"])


def test_a_retired_guard_may_go_and_one_that_the_base_lacks_is_not_the_pull_requests_fault():
    guarded_bug()
    play(origin("m1", "leak", "other"), (LEAK, PASS), (OTHER, PASS))
    play(origin("m2", "other"), (OTHER, PASS))
    play(origin("p1", "other"), (OTHER, PASS))
    assert (gate("m2").state, gate().state) == ("failure", "success")
    retire(CheckName("scenario", "leak"), "The command is gone", EDITOR)
    assert gate("m2").state == "success"


def test_a_builds_page_gives_the_answer_and_keeps_output_as_text(editor):
    on_main("m2", {"a": "ok"})
    page = editor.get(on_pull({"a": "<b>"}, variant="<i>").build.get_absolute_url()).text
    assert ("It cannot merge" in page, "&lt;b&gt;" in page, "<i>" in page) == (True, True, False)


def test_the_builds_page_gives_the_newest_answer_whichever_variant_it_shows(editor):
    on_main("m1", {"a": "ok"})
    on_main("m2", {"a": "ok"})
    build = on_main("m2", {"a": "bad"}, variant="asan").build
    assert f"{build} cannot ship" in editor.get("/builds/").text
    keep_suite(origin("m3", "a", variant="asan"), [], USUAL_RULES, CI, build_failure="sim.c:3: error")
    assert "1 failed build" in editor.get("/builds/").text
