import pytest

from scenarios.bugs.editing import edit_bug, get_bug, values_of
from scenarios.guards.proposals import add_tests, all_proposals, proposals_for, sure_names
from tests.support.unit_tests import CI, evidence, guarded, send_tests

pytestmark = pytest.mark.django_db

OF_1800 = [
    "test_info_worker_units_mode_both_renders_raw_and_human_for_consumable_bytes_resource",
    "test_info_worker_units_mode_raw_renders_bare_values_for_consumable_bytes_resource",
    "test_info_worker_units_mode_converts_swp_megabytes_for_consumable_resource",
    "test_info_resource_units_mode_both_renders_raw_and_human_for_consumable_bytes_resource",
]
OF_1590 = [
    "test_info_worker_reports_string_and_boolean_resource_values",
    "test_info_resource_reports_string_value",
]


def proposed(public_id="bug-7"):
    bug = get_bug(public_id)
    return {each.mention.name: each.doubt for each in proposals_for(bug, values_of(bug))}


def test_the_real_records_propose_their_own_tests_and_doubt_another_bugs(shared, cli):
    cli("import_bugs", *sorted((shared / "records").glob("bug-*.md")))
    programs = ["test_admin_request", "test_repl_resource_table", "test_repl_breakpoints_inspection"]
    send_tests("b1", **dict.fromkeys([*OF_1800, *OF_1590, *programs], "passed"))

    assert proposed("bug-1800") == dict.fromkeys(OF_1800, "")
    doubt = "It may be bug-1560's, which is named beside it."
    assert proposed("bug-1590") == {**dict.fromkeys(OF_1590, ""), "test_admin_request": doubt}
    assert proposed("bug-1593") == {"test_repl_breakpoints_inspection": ""}
    assert "tests" not in values_of(get_bug("bug-1800"))

    assert add_tests(sure_names(all_proposals()), CI) == 7
    assert [values_of(get_bug(name))["tests"] for name in ("bug-1800", "bug-1590")] == [OF_1800, OF_1590]
    assert (evidence("bug-1800"), sure_names(all_proposals())) == ("passing", {})


def test_a_tests_source_file_proposes_its_program_where_no_function_is_known(shared, cli):
    cli("import_bugs", *(shared / "records").glob("bug-1800*.md"))
    send_tests("b1", test_repl_resource_table="passed")
    assert proposed("bug-1800") == {"test_repl_resource_table": ""}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Added test_kill.", ["test_kill"]),
        ("See `test_kill()` and **test_kill**, for bug-7", ["test_kill"]),
        ("Run queue.py::test_kill again", ["queue.py::test_kill"]),
        ("Covered by test_size[2]", ["test_size[2]"]),
        ("Covered by TestDrain", ["TestDrain"]),
        ("The `basic` test", ["basic"]),
        ("A basic mistake", []),
        ("In test_kill.c:40 and src/test_kill.c", ["test_kill"]),
        ("Added TestDrain to test_kill.c", ["TestDrain"]),
        ("In src/basic.c", []),
        ("Added test_killer and test_unknown", []),
    ],
)
def test_a_name_is_proposed_as_people_write_it_and_prose_is_not(text, expected):
    send_tests("b1", **dict.fromkeys(["test_kill", "test_size[2]", "TestDrain", "basic"], "passed"))
    guarded(sections={"Verification": text})
    assert proposed() == dict.fromkeys(expected, "")


def test_only_the_fix_and_the_verification_are_read():
    send_tests("b1", test_kill="passed")
    guarded(sections={"Description": "test_kill fails"})
    assert proposed() == {}


def test_a_test_that_a_guard_covers_under_another_name_is_not_proposed():
    send_tests("b1", test_kill="passed")
    guarded("queue::test_kill", sections={"Fix": "Added test_kill."})
    assert proposed() == {}


def test_accepting_all_does_not_bring_back_a_guard_that_was_taken_off():
    send_tests("b1", test_kill="passed")
    edit_bug(guarded("test_kill", sections={"Fix": "Added test_kill."}), {"tests": []}, CI)
    assert "taken off" in proposed()["test_kill"]
    assert sure_names(all_proposals()) == {}


def test_accepting_keeps_what_someone_added_meanwhile_and_adds_nothing_twice():
    bug = guarded("test_other", "TEST_KILL")
    assert add_tests({bug.pk: ["test_kill", "test_new"]}, CI) == 1
    assert values_of(get_bug("bug-7"))["tests"] == ["test_other", "TEST_KILL", "test_new"]
