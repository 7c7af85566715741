from pathlib import Path
from xml.etree import ElementTree

import pytest

import scenarios
from scenarios.runs.models.runs import Run
from tests.support.captures import BARE_MEM, GOOD, MEM, SUMMED, UNSCALED
from tests.support.git import Repository
from tests.support.pastes import ASAN, SEGFAULT


@pytest.fixture
def capture(tmp_path):
    def write(text):
        (tmp_path / "capture.txt").write_text(text)
        return tmp_path / "capture.txt"

    return write


@pytest.mark.parametrize(
    ("text", "options", "code"),
    [
        (GOOD, [], 0),
        (UNSCALED, [], 1),
        ("", [], 1),
        (UNSCALED, ["--expect-fail"], 0),
        (GOOD, ["--expect-fail"], 1),
        ("", ["--expect-fail"], 1),
    ],
)
def test_only_what_was_hoped_for_exits_0(bundled, cli, capture, text, options, code):
    assert cli("verify", "bug-1800", capture(text), "--build", "b1", *options).code == code


def test_the_checkout_is_read_only_if_a_commit_is_named(bundled, cli, capture, tmp_path, monkeypatch):
    repository = Repository.create(tmp_path / "checkout")
    commit = repository.commit()
    monkeypatch.chdir(repository.path)
    calls = ["", "--build b1", "--commit HEAD --variant asan", "--build b2 --branch fix --pr 7"]
    assert [cli("verify", "bug-1800", capture(GOOD), *call.split()).code for call in calls] == [2, 0, 0, 0]
    kept = Run.objects.order_by("pk").values_list("build__commit", "suite__branch", "suite__pr", "suite__variant")
    assert list(kept)[-3:] == [("", None, None, None), (commit, "main", 0, "asan"), ("", "fix", 7, "")]


def test_a_failure_is_a_readable_diff_and_junit(bundled, cli, capture, tmp_path):
    report = tmp_path / "reports" / "junit.xml"
    out = cli("verify", "bug-1800", capture(UNSCALED), "--build", "b1", "--junit", report).out
    assert f"mem is unscaled: this is bug-1800 @@\n    - {MEM}\n    + {BARE_MEM}\n" in out
    assert out.endswith("bug-1800 on build b1: failed\n")
    assert ElementTree.parse(report).find(".//failure").get("message") == "mem is unscaled: this is bug-1800"


def test_unusable_input_exits_2(bundled, cli, capture, tmp_path):
    assert cli("verify", "bug-18", capture(GOOD), "--build", "b1").code == 2
    assert cli("verify", "bug-1800", tmp_path / "none.txt", "--build", "b1").code == 2
    assert cli("verify", "bug-1800", capture(GOOD), "--build", " ").code == 2
    assert cli("verify", "bug-1800", capture(GOOD), "--build", "b1", "--junit", tmp_path).code == 2


def test_a_scenario_file_and_a_pipe_need_no_database(site):
    file = Path(scenarios.__file__).parent / "fixtures" / "bug-1800.yaml"
    assert site.ok("verify", file, "-", "--build", "b1", input=GOOD).endswith("bug-1800 on build b1: passed\n")
    assert site.run("diagnose", "-", input=UNSCALED).returncode == 1
    assert not list(site.folder.rglob("*.sqlite3"))


@pytest.mark.parametrize(
    ("slug", "name", "code"),
    [
        ("bug-1590", "fixed.txt", 0),
        ("bug-1800", "fixed.txt", 0),
        ("bug-1593", "fixed-resources.txt", 0),
        ("bug-1590", "unscaled.txt", 0),
        ("bug-1800", "unscaled.txt", 1),
        ("bug-1590", "untyped.txt", 1),
        ("bug-1593", "untyped.txt", 1),
        ("bug-1593", "fixed.txt", 1),
    ],
)
def test_the_bundled_scenarios_judge_the_sample_captures_rightly(bundled, cli, shared, slug, name, code):
    assert cli("verify", slug, shared / "transcripts" / name, "--build", "b1").code == code


def test_a_failed_verdict_is_not_printed_as_an_error_of_the_command(site):
    file = Path(scenarios.__file__).parent / "fixtures" / "bug-1800.yaml"
    ran = site.run("verify", file, "-", "--build", "b1", input=UNSCALED)
    assert (ran.returncode, ran.stderr, ran.stdout.splitlines()[-1]) == (1, "", "bug-1800 on build b1: failed")


@pytest.mark.parametrize("report", [SEGFAULT, ASAN], ids=["signal", "sanitizer"])
def test_a_crash_after_a_good_capture_exits_1(bundled, cli, capture, report):
    file = capture(f"{GOOD}(sim) quit\n{report}")
    assert (cli("verify", "bug-1800", file, "--build", "b1").code, cli("diagnose", file).code) == (1, 1)


@pytest.mark.parametrize("prompt", ["xce> ", "...> ", "admin> ", "(sim) "])
def test_diagnose_reads_by_any_prompt_of_the_project(cli, capture, tmp_path, monkeypatch, prompt):
    monkeypatch.chdir(tmp_path)
    project = 'prompt = ["xce> ", "...> "]\n[programs.admin]\nexec = "admin"\nprompt = "admin> "\n'
    (tmp_path / "xceweb.toml").write_text(project)
    found = cli("diagnose", capture(SUMMED.replace("(sim) ", prompt)))
    assert (found.code, found.out.splitlines()[-1]) == (1, "This build has bug-1593.")


def test_diagnose_exits_1_only_when_it_finds_a_bug(cli, capture):
    found = cli("diagnose", capture(UNSCALED))
    assert (found.code, found.out.splitlines()[-1]) == (1, "This build has bug-1800.")
    assert cli("diagnose", capture(GOOD)).code == 0
    assert "Nothing to diagnose" in cli("diagnose", capture("hello")).out


def test_a_scenario_file_needs_no_name_for_the_build(cli, capture):
    file = Path(scenarios.__file__).parent / "fixtures" / "bug-1800.yaml"
    assert [cli("verify", file, capture(text)).code for text in (GOOD, UNSCALED)] == [0, 1]


def test_the_callers_secrets_are_not_stored(bundled, cli, capture, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "hunter2-hunter2")
    assert cli("verify", "bug-1800", capture(f"connecting with hunter2-hunter2\n{GOOD}"), "--build", "b1").code == 0
    assert Run.objects.get(build__name="b1").capture.text == f"connecting with [secret]\n{GOOD}"
