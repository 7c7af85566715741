import re

import pytest

from scenarios.cluster import Check
from scenarios.errors import RefusedError
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.runs.models.runs import Run
from scenarios.runs.pastes import approve_baseline
from scenarios.runs.running.crashes import known_crashes
from scenarios.runs.running.editing import accept_output
from tests.support.git import Repository
from tests.support.reviews import CRASH, file_of, send_files


def keys_on(page):
    return re.findall(r'name="a"\s+value="(\w+)"', page.text)


def test_accepting_a_group_gives_a_patch_that_git_takes_and_stores_nothing(editor, tmp_path):
    files = {
        "tests/a.yaml": (file_of("a"), "used=2"),
        'tests/b "é".yaml': ("\ufeff" + file_of("b").replace("\n", "\r\n"), "used=2"),
        "tests/c.yaml": ('slug: c\nsteps: [{run: info slots, expect: "used=0\\n"}]', "used=2"),
        "tests/d.yaml": (file_of("d"), "used=9"),
    }
    repository = Repository.create(tmp_path / "repository")
    (repository.path / "tests").mkdir()
    for path, (text, _) in files.items():
        (repository.path / path).write_bytes(text.encode())
    address = send_files(files)
    page = editor.get(address)
    assert "3 times" in page.text
    common, _ = keys_on(page)

    (tmp_path / "patch").write_bytes(editor.get(address, {"a": common, "patch": ""}).content)
    repository.git("apply", tmp_path / "patch")
    for path, (text, printed) in files.items():
        wanted = text.replace("used=0", "used=2") if printed == "used=2" else text
        assert (repository.path / path).read_bytes() == wanted.encode()
    assert ScenarioVersion.objects.count() == len(files)


def test_nothing_of_a_run_that_crashed_can_be_accepted(editor):
    address = send_files({"a.yaml": (file_of("a"), CRASH)})
    page = editor.get(address)
    assert "A crash is never accepted" in page.text
    assert not keys_on(page)
    shown = re.findall(r'id="group-(\w+)"', page.text)
    assert editor.get(address, {"a": shown, "patch": ""}).status_code == 409


def test_a_branchs_output_cannot_be_accepted_into_the_stored_scenario(db, actor):
    send_files({"a.yaml": (file_of("a"), "used=2")})
    run = Run.objects.get()
    with pytest.raises(RefusedError, match="gives a patch"):
        accept_output(run.version, 0, run, actor)
    with pytest.raises(RefusedError, match="gives a patch"):
        approve_baseline(run, Check("info slots"), actor)


@pytest.mark.parametrize(("branch", "known"), [("topic", {}), ("main", {"SIGSEGV in kill_job": ["bug-7"]})])
def test_only_the_main_lines_scenarios_name_crashes_for_everyone(db, branch, known):
    text = file_of("a") + "bugs: [bug-7]\ncrashes: [SIGSEGV in kill_job]\n"
    send_files({"a.yaml": (text, "used=0")}, branch=branch)
    assert known_crashes() == known


def test_variants_that_print_different_things_are_not_accepted_together(editor):
    send_files({"a.yaml": (file_of("a"), "used=1")})
    address = send_files({"a.yaml": (file_of("a"), "used=2")}, variant="asan")
    assert "in different ways" in editor.get(address, {"a": keys_on(editor.get(address)), "patch": ""}).text


@pytest.mark.parametrize("path", ["../a.yaml", "/a.yaml", ".git/a.yaml", "a\n.yaml"])
def test_no_patch_is_offered_for_a_path_outside_the_checkout(editor, path):
    assert not keys_on(editor.get(send_files({path: (file_of("a"), "used=2")})))
