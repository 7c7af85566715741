import json
import os
import shutil
import signal
import subprocess
import zipfile

import pytest

from scenarios.bugs.editing import get_bug
from scenarios.errors import InputError
from scenarios.example import write_example
from scenarios.readers.unit_reports import Report, read_reports
from scenarios.runs.models.runs import Outcome
from tests.support.programs import Checkout
from tests.support.site import ROOT

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ["cc", "make", "git"])), reason="cc, make or git is missing")

SYMPTOMS = {
    "v0.1": [],
    "unscaled": ["unscaled"],
    "v0.2": [],
    "crash": ["crash"],
    "v0.3": [],
    "leak": ["leak"],
    "main": [],
}
FAILING_SCENARIO = {"unscaled": "sizes-are-scaled", "crash": "kill-a-pending-job", "leak": "leak-on-kill"}
LATER_FAILURES = {
    "exit-code": "drain-shows-in-cli",
    "log": "drain-is-logged",
    "replay": "replay-with-a-gap",
    "cluster": "large-worker",
}


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def build(folder, tag, *settings):
    git(folder, "checkout", tag)
    made = subprocess.run(["make", *settings], cwd=folder, capture_output=True, text=True)
    assert (made.returncode, made.stderr) == (0, "")


def sim(folder, *commands, arguments=()):
    typed = "".join(f"{command}\n" for command in commands)
    return subprocess.run(["./sim", *arguments], cwd=folder, input=typed, capture_output=True, text=True)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """One folder for every test, so that each build also shows that `make` follows a checkout."""
    folder = tmp_path_factory.mktemp("example")
    write_example(folder)
    return folder


@pytest.mark.parametrize("tag", SYMPTOMS)
def test_each_tag_shows_its_own_symptom_and_no_other(example, tag):
    build(example, tag)
    running = sim(example, "submit 1 slots=2 mem=6144", "step", "info worker n1").stdout
    killed = sim(example, "submit 1 slots=2", "step", "kill 1", "info worker n1").stdout
    pending = sim(example, "submit 1", "kill 1")
    # Each symptom's wrong result, and its right one.
    seen = {
        "unscaled": (
            "resource mem: value=10737418240.00 used=6442450944.00\n" in running,
            "resource mem: value=10737418240.000000 (10.00 GB) used=6442450944.000000 (6.00 GB)\n" in running,
        ),
        "crash": (pending.returncode == -signal.SIGSEGV, pending.returncode == 0),
        "leak": ("slots: value=4.00 used=2.00" in killed, "slots: value=4.00 used=0.00" in killed),
    }
    assert seen == {name: (name in SYMPTOMS[tag], name not in SYMPTOMS[tag]) for name in seen}
    assert git(example, "status", "--porcelain") == ""


@pytest.mark.parametrize("tag", SYMPTOMS)
def test_at_each_tag_run_fails_the_scenario_of_its_symptom_and_passes_the_rest(example, tag, cli, monkeypatch):
    build(example, tag)
    monkeypatch.chdir(example)
    result = cli("run", "--json")
    expected = {path.stem: "passed" for path in example.glob("scenarios/*.yaml")}
    expected |= {FAILING_SCENARIO[symptom]: "failed" for symptom in SYMPTOMS[tag]}
    assert {each["slug"]: each["verdict"] for each in json.loads(result.out)["scenarios"]} == expected
    assert result.code == (1 if SYMPTOMS[tag] else 0)


@pytest.mark.parametrize("tag", LATER_FAILURES)
def test_a_bug_in_a_command_a_log_a_replay_or_a_cluster_fails_just_its_scenario(example, tag, cli, monkeypatch):
    build(example, tag)
    monkeypatch.chdir(example)
    results = json.loads(cli("run", "--json").out)["scenarios"]
    assert {each["slug"]: each["verdict"] for each in results if each["verdict"] != "passed"} == {
        LATER_FAILURES[tag]: "failed"
    }


def test_a_daemons_bug_takes_one_record_one_correction_and_one_run(example, tmp_path, monkeypatch):
    build(example, "log")
    monkeypatch.chdir(example)
    path = tmp_path / "drained.yaml"
    recorded = Checkout.xceweb("record", path, "--program", "cli", stdin=b"drain n2\n")
    assert "drain host=n1" in recorded.out
    path.write_text(path.read_text() + "    logs: [drain host=n2]\n")
    assert Checkout.xceweb("run", path).code == 1
    build(example, "programs")
    assert Checkout.xceweb("run", path, "scenarios").code == 0


@pytest.mark.parametrize(
    ("tag", "settings", "failures"),
    [
        ("v0.1", [], {}),
        ("crash", [], {"test_kill_pending_job": "Segmentation fault"}),
        ("crash", ["ASAN=1"], {"test_kill_pending_job": "in release_resources"}),
        ("leak", [], {"test_kill_releases_slots": "workers[0].slots_used is 2, and should be 0"}),
        ("main", ["ASAN=1"], {}),
    ],
)
def test_make_test_fails_the_unit_test_of_a_tags_symptom_and_says_why(example, tag, settings, failures):
    git(example, "checkout", tag)
    made = subprocess.run(["make", "test", *settings], cwd=example, capture_output=True, text=True)
    assert (made.returncode != 0, "warning" in made.stderr) == (bool(failures), False)
    cases = read_reports([Report("results.xml", (example / "results.xml").read_bytes())])
    texts = {case.name: case.text for case in cases if case.state != "passed"}
    assert texts.keys() == failures.keys()
    for name, cause in failures.items():
        assert cause in texts[name]
    assert git(example, "status", "--porcelain") == ""


def test_the_tutorial_stores_a_failed_run_of_the_leak_and_then_a_passed_one(example, cli, bundled, monkeypatch):
    monkeypatch.chdir(example)
    for tag in ("leak", "main"):
        build(example, tag)
        cli("run", "--store")
    outcomes = Outcome.objects.filter(bug=get_bug("example-2")).order_by("pk")
    assert list(outcomes.values_list("run__build__name", "verdict")) == [("leak", "failed"), ("v0.4", "passed")]


def test_the_crash_has_named_frames_under_the_sanitizer_and_the_fix_is_clean(example):
    commands, arguments = ["submit 3", "step", "kill 3"], ["--replay", "scenarios/busy.replay"]
    build(example, "crash", "ASAN=1")
    report = sim(example, *commands, arguments=arguments).stderr
    assert "AddressSanitizer: SEGV" in report
    assert report.index("in release_resources") < report.index("in kill_job") < report.index("in command_kill")
    build(example, "main", "ASAN=1")
    fixed = sim(example, *commands, arguments=arguments)
    assert (fixed.returncode, fixed.stderr, "job 3 killed" in fixed.stdout) == (0, "", True)


def test_the_simulator_says_what_it_is_and_answers_slips(example):
    build(example, "main")
    slips = ["stpe", "kill", "submit 1 slots=x", "kill 9", "info worker n9", ""]
    banner, *answers = sim(example, *slips, "help", "quit", "step").stdout.split("(sim) ")
    assert "Example simulator" in banner
    assert [answer.partition(":")[0] for answer in answers[:6]] == [
        "unknown command",
        "usage",
        "usage",
        "error",
        "error",
        "",
    ]
    assert [line.split()[0] for line in answers[6].splitlines()] == ["submit", "step", "kill", "info", "help", "quit"]
    assert answers[7:] == [""]
    assert sim(example, arguments=["--replay", "missing"]).returncode == 2


def test_its_records_and_scenarios_are_imported_beside_the_bundled_ones(example, cli, bundled):
    git(example, "checkout", "main")
    imported = cli("import_bugs", example / "bugs")
    assert (imported.code, imported.err, "2 created, 0 updated" in imported.out) == (0, "", True)
    assert [get_bug(name).status for name in ("example-1", "example-2")] == ["fixed", "fixed"]
    results = [cli("import_scenario", path).out for path in (example / "scenarios").glob("*.yaml")]
    assert ["created" in result for result in results] == [True] * 4


def test_the_commits_are_the_same_whatever_the_user_has_configured(example, tmp_path, monkeypatch):
    expected = git(example, "show-ref")
    config = tmp_path / "home" / ".config" / "git"
    (config / "hooks").mkdir(parents=True)
    (config / "hooks" / "pre-commit").write_text("#!/bin/sh\nexit 1\n")
    (config / "hooks" / "pre-commit").chmod(0o755)
    (config / "ignore").write_text("*.c\n")
    (config / "attributes").write_text("* eol=crlf\n")
    (tmp_path / "home" / ".gitconfig").write_text(
        f"[core]\nhooksPath = {config}/hooks\n[commit]\ngpgSign = true\n[init]\ndefaultBranch = trunk\n"
    )
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(tmp_path / "home"))
        patch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
        patch.setenv("GIT_AUTHOR_NAME", "Someone")
        patch.setenv("TZ", "Asia/Tokyo")
        write_example(tmp_path / "new" / "example")
    assert git(tmp_path / "new" / "example", "show-ref") == expected
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize(
    ("name", "message"), [(".", "is not empty"), ("notes", "is a file"), ("notes/below", "cannot be written")]
)
def test_a_place_that_is_taken_is_refused_and_left_alone(tmp_path, name, message):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match=message):
        write_example(tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"notes": "mine"}


def test_a_missing_git_is_named_and_a_failing_one_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="git is not installed"):
        write_example(tmp_path / "example")
    (tmp_path / "git").write_text('#!/bin/sh\n[ "$1" = init ] || { echo "disk full" >&2; exit 1; }\n')
    (tmp_path / "git").chmod(0o755)
    with pytest.raises(InputError, match="disk full"):
        write_example(tmp_path / "example")
    assert not (tmp_path / "example").exists()


def test_the_command_needs_no_database_and_refuses_a_second_call(site):
    assert "cd 'my example'" in site.ok("example", "my example")
    assert git(site.folder / "my example", "branch", "--show-current") == "main\n"
    assert list(site.folder.rglob("*.sqlite3")) == []
    again = site.run("example", "my example")
    assert (again.returncode, "is not empty" in again.stderr) == (2, True)


def test_the_wheel_holds_every_file_of_the_example(tmp_path):
    uv = os.environ.get("UV") or shutil.which("uv")
    if not uv:
        pytest.skip("uv is not on PATH")
    subprocess.run([uv, "build", "--quiet", "--out-dir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    project = ROOT / "scenarios" / "example" / "project"
    files = {path.relative_to(ROOT).as_posix() for path in project.rglob("*") if path.is_file()}
    assert "scenarios/example/project/.gitignore" in files
    with zipfile.ZipFile(wheel) as archive:
        assert files - set(archive.namelist()) == set()
