"""A scenario's parts, one at a time. What is expected is written as a scenario file."""

import pytest

from scenarios.library.snapshots import get_scenario, load_document
from scenarios.readers.scenario_file import read_scenario
from tests.support.clusters import SAMPLE

pytest_plugins = ["tests.support.api_calls"]
AT = "/scenarios/sample"


@pytest.fixture(autouse=True)
def sample(stored):
    return stored(SAMPLE)


def document(slug="sample"):
    return load_document(get_scenario(slug).current_version())


def commands():
    return [step.run for step in document().steps]


def test_a_scenario_that_is_built_part_by_part_is_the_one_that_its_file_gives(call):
    at = "/scenarios/built"
    call("POST /scenarios", {"slug": "built", "title": "Draft", "bugs": ["bug-7"]}, 201)
    call(f"PATCH {at}", {"title": "Slots 🎰"})
    call(f"PUT {at}/resources/mem", {"valtype": "numeric", "flags": ["CONSUMABLE"]})
    call(f"PUT {at}/resources/big", {"valtype": "boolean"})
    call(f"PUT {at}/resources/seats", {"valtype": "numeric", "flags": ["SHARED"]})
    call(f"PUT {at}/workers/n[1-2]", {"values": {"mem": {"value": "2 GB", "used": 1024}, "big": True}})
    call(f"PUT {at}/shared", {"values": {"seats": 18446744073709551615}})
    call(f"POST {at}/checks", {"command": "info worker n1", "match": "format"})
    call(f"POST {at}/steps", {"steps": [{"run": "step", "expect": "", "timeout": 2.5}, {"run": "ls", "lacks": ["~"]}]})
    call(f"PATCH {at}/running", {"args": ["--fast"]})
    assert call(f"PATCH {at}/running", {"exit": 3}) == {"slug": "built", "version": 11, "notes": []}
    expected = read_scenario(
        """
        slug: built
        title: Slots 🎰
        bugs: [bug-7]
        resources:
          - {name: mem, valtype: numeric, flags: [CONSUMABLE]}
          - {name: big, valtype: boolean}
          - {name: seats, valtype: numeric, flags: [SHARED]}
        workers:
          - {name: n1, values: {mem: {value: 2147483648, used: 1024}, big: true}}
          - {name: n2, values: {mem: {value: 2147483648, used: 1024}, big: true}}
        shared: {seats: 18446744073709551615}
        checks: [{command: info worker n1, match: format}]
        steps: [{run: step, expect: "", timeout: 2.5}, {run: ls, lacks: ["~"]}]
        args: [--fast]
        exit: 3
        """
    )
    assert document("built") == expected


def test_a_part_that_is_sent_back_as_it_was_read_makes_no_version(call):
    step = {"run": "info worker all", "expect": "a\n", "match": "format", "order": "any", "masks": [r"\d+"]}
    call(f"POST {AT}/steps", {"steps": [step]})
    read, [worker, _] = call(f"GET {AT}"), call(f"GET {AT}/workers")["items"]
    call(f"PUT {AT}/steps/1", read["steps"][0])
    call(f"PUT {AT}/checks/1", read["checks"][0])
    call(f"PUT {AT}/shared", {"values": read["shared"]})
    assert call(f"PUT {AT}/workers/{worker['name']}", worker)["version"] == 2


@pytest.mark.parametrize(
    ("line", "body", "status", "words"),
    [
        ("POST /scenarios", {"slug": "sample"}, 409, "already"),
        (f"PUT {AT}/workers/n1", {"values": {"cpsu": 1}}, 400, "cpus"),
        (f"PUT {AT}/workers/n1", {"values": {"cpus": "many"}}, 400, "many"),
        (f"PUT {AT}/workers/pc9v", {"name": "pc13v", "values": {}}, 400, "already"),
        (f"DELETE {AT}/workers/n1", None, 404, "n1"),
        (f"DELETE {AT}/workers/pc9v", None, 409, "confirm=true"),
        (f"DELETE {AT}/resources/cpus", None, 409, "confirm=true"),
        (f"PUT {AT}/shared", {"values": {"cpus": 1}}, 400, "host-based"),
        (f"DELETE {AT}/checks/0", None, 404, "no such check"),
        (f"DELETE {AT}/steps/0", None, 404, "no such step"),
        (f"POST {AT}/steps", {"steps": [{"run": "a\nb"}]}, 400, "one line"),
        (f"POST {AT}/steps", {"steps": [{"run": "a", "expects": "b"}]}, 422, "expects"),
        (f"PATCH {AT}/running", {"masks": ["("]}, 400, "("),
        (f"PUT {AT}/files/a/../../b", "text", 400, "outside"),
        (f"POST {AT}/trim", {"workers": ["pc8v"]}, 400, "pc9v"),
    ],
)
def test_a_refusal_names_its_cause_and_makes_no_version(call, line, body, status, words):
    assert words in str(call(line, body, status)["detail"])
    assert get_scenario("sample").version_number == 1


def test_a_renamed_worker_takes_its_check_along(call):
    call(f"PUT {AT}/workers/pc13v?confirm=true", {"name": "pc14v", "values": {"cpus": 2}})
    assert [check.command for check in document().checks] == ["info worker pc14v"]


def test_a_step_is_found_where_it_has_moved_to_and_one_that_has_changed_is_not_replaced(call):
    seen = call(f"POST {AT}/steps", {"steps": [{"run": "b"}, {"run": "c"}]})["version"]
    call(f"POST {AT}/steps", {"steps": [{"run": "a"}], "before": 1})
    call(f"PUT {AT}/steps/2?seen={seen}", {"run": "c", "contains": ["done"]})
    call(f"DELETE {AT}/steps/2?seen={seen}", status=409)
    call(f"POST {AT}/steps/3/move", {"direction": "up"})
    assert (commands(), document().steps[1].contains) == (["a", "c", "b"], ("done",))


def test_a_file_is_stored_byte_for_byte(call):
    call(f"PUT {AT}/files/data/a.bin", b"\x00\xff\r\n")
    assert call(f"GET {AT}/files?name=data/a.bin") == b"\x00\xff\r\n"
    call(f"DELETE {AT}/files/data/a.bin")
    assert document().files == ()


def test_a_trim_is_undone_by_a_restore_and_a_clone_leaves_its_source_alone(call):
    whole = document()
    call(f"POST {AT}/clone", {"slug": "copy", "workers": ["pc9v"]}, 201)
    call(f"POST {AT}/trim", {"resources": ["cpus"]})
    assert (list(document("copy").cluster.workers_by_name), list(document().cluster.definitions_by_name)) == (
        ["pc9v"],
        ["cpus"],
    )
    call(f"POST {AT}/restore?seen=1", {"version": 1}, 409)
    call(f"POST {AT}/restore?seen=2", {"version": 1})
    assert document() == whole
    assert [each["number"] for each in call(f"GET {AT}/versions")["items"]] == [3, 2, 1]
    assert call(f"GET {AT}/conflict") == {"parts": [], "seen": 3, "sent": None}
