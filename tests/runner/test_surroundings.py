"""A scenario gives the same result on every machine, cannot disturb another, and sees no secrets."""

import multiprocessing
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from scenarios.cluster import Document, Step
from scenarios.example import write_example
from scenarios.runner.launch import Kind, Launch
from scenarios.runner.project import read_project
from scenarios.runner.stage import Stage
from scenarios.runner.suite import read_entries
from tests.support.programs import repl

NOBODY = 65534
FOLDERS = ["HOME", "TMPDIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"]
SHELL = {"exec": "sh -c", "kind": "command"}


def outputs(*lines, **launch):
    with Stage(Launch(launch.pop("words", (repl(),)), **launch)) as stage:
        return ["\n".join(each.lines) for each in stage.play(Document("test", steps=tuple(map(Step, lines)))).typed]


def test_a_program_gets_only_the_variables_that_it_is_meant_to(monkeypatch):
    for name in ("EDITOR", "SIM_SEED", "LD_BIND_NOW", "TZ", "LC_ALL", "LANG", "DB_PASSWORD"):
        monkeypatch.setenv(name, "Asia/Tokyo")
    (printed,) = outputs("", words=("env",), kind=Kind.COMMAND, pass_env=("SIM_*",), env={"Level": "$WORK/3"})
    seen = dict(line.split("=", 1) for line in printed.split("\n"))
    assert not {"EDITOR", "LANG", "DB_PASSWORD", "USER"} & set(seen)
    assert seen["PATH"] == os.environ["PATH"]
    assert [seen[name] for name in ("TZ", "LC_ALL", "PWD", "Level")] == ["UTC", "C.UTF-8", "$WORK", "$WORK/3"]
    assert [seen[name] for name in FOLDERS] == [f"${name}" for name in FOLDERS]
    assert {"SIM_SEED", "LD_BIND_NOW"} <= set(seen)


def test_env_comes_before_the_usual_values_and_a_programs_own_before_the_projects(checkout):
    programs = {"sh": SHELL | {"env": {"B": "own", "DATA": "{root}/data"}}}
    checkout.configure(env={"TZ": "JST-9", "A": 1, "B": "shared"}, programs=programs)
    in_sh = {
        "program": "sh",
        "run": "'echo $A $B $DATA; date -d @0 +%H'",
        "expect": f"1 own {checkout.folder}/data\n09",
    }
    checkout.scenario("one", {"run": "env B", "expect": "shared"}, in_sh)
    assert checkout.run().code == 0


def test_what_one_scenario_leaves_in_its_folders_reaches_neither_the_next_nor_the_user(checkout, monkeypatch):
    home = checkout.write("home/.simrc", "the user's").parent
    monkeypatch.setenv("HOME", str(home))
    folders = " ".join(f"${name}" for name in [*FOLDERS, "PWD"])
    empty = {"run": f"'find {folders} -mindepth 1; ls $HOME/.. | wc -l; stat -c %a $HOME'", "expect": "10\n700"}
    litter = f"'for each in {folders} ..; do mkdir $each/d; echo x | tee $each/.simrc $each/d/x; done; chmod 500 ~'"
    checkout.configure(**SHELL)
    for slug, last in {"a": litter, "b": "'rm -r $TMPDIR'", "c": "'chmod 755 ~'", "d": "true", "e": "true"}.items():
        checkout.scenario(slug, empty, last)
    assert checkout.run("--jobs", 1).code == 0
    assert [(path.name, path.read_text()) for path in home.iterdir()] == [(".simrc", "the user's")]


def test_the_folders_path_is_shown_as_work_even_behind_a_link(tmp_path, monkeypatch):
    (tmp_path / "real place").mkdir()
    (tmp_path / "link").symlink_to("real place")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "link"))
    assert outputs("sh echo $(pwd -P)/state.db ~/.simrc") == ["$WORK/state.db $HOME/.simrc"]


@pytest.mark.parametrize("in_a_thread", [False, True])
def test_a_program_can_open_its_controlling_terminal(in_a_thread):
    def both():
        with Stage(Launch(("sh", "-c"), kind=Kind.COMMAND)) as stage:
            (command,) = stage.play(Document("test", steps=(Step("'pwd; echo asked > /dev/tty'"),))).typed
        return outputs("sh echo asked > /dev/tty"), command.lines, command.asides[0].lines

    with ThreadPoolExecutor() as threads:
        seen = threads.submit(both).result() if in_a_thread else both()
    assert seen == (["asked"], ("$WORK",), ("asked",))


def test_a_program_inherits_no_open_file_and_no_ignored_sigpipe():
    ours = os.open(os.devnull, os.O_RDONLY)
    os.set_inheritable(ours, True)
    try:
        printed = outputs(
            "'ls /proc/$$/fd'", "'(yes; echo $? > code) | true; cat code'", words=("sh", "-c"), kind=Kind.COMMAND
        )
    finally:
        os.close(ours)
    assert printed == ["0\n1\n2", "141"]


def test_no_secret_is_in_what_run_prints(checkout, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "hunter2-hunter2")
    checkout.configure(pass_env="DB_PASSWORD", programs={"sh": SHELL})
    to_stderr = {"program": "sh", "run": "'echo $DB_PASSWORD db://u:$((6*7))x@host >&2'", "stderr": ""}
    checkout.scenario("one", {"run": "env DB_PASSWORD", "expect": "none"}, to_stderr)
    for flags in ([], ["--json"]):
        printed = checkout.run(*flags).out
        assert "[secret] db://u:[secret]@host" in printed
        assert "hunter2" not in printed


def test_expected_text_still_matches_where_secrets_are_removed(checkout, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "postgres")
    lines = ["engine postgres", "password=abc", "tokens=4"]
    checkout.scenario("one", *({"run": f"say {line}", "expect": line} for line in lines))
    assert checkout.run().code == 0


def test_a_byte_that_is_no_text_is_judged_as_itself(checkout):
    for slug, byte in {"same": "351", "other": "350"}.items():
        checkout.scenario(slug, {"run": f"sh printf 'caf\\{byte}\\n'", "expect": r"caf\xe9"})
    assert {slug: each["verdict"] for slug, each in checkout.results().items()} == {"same": "passed", "other": "failed"}


@pytest.mark.parametrize(("code", "exit_code"), [(127, 2), (1, 1)])
def test_a_program_that_will_not_start_is_quoted_with_a_hint_about_pass_env(checkout, code, exit_code):
    checkout.configure(exec=["sh", "-c", f"echo XCE_LICENCE is not set; exit {code}"])
    checkout.scenario("one", "count")
    ran = checkout.run()
    assert ran.code == exit_code
    assert "XCE_LICENCE is not set" in ran.out + ran.err
    assert "`pass_env`" in ran.out + ran.err


def test_the_example_gives_the_same_transcripts_to_another_user_elsewhere(request):
    shared = Path(tempfile.mkdtemp(dir="/tmp"))  # Another user cannot enter pytest's folders.
    request.addfinalizer(lambda: shutil.rmtree(shared))
    shared.chmod(0o777)
    write_example(shared / "demo")
    project = read_project(shared / "demo/xceweb.toml")
    subprocess.run(["make", "-s"], cwd=project.folder, check=True)
    documents = [entry.loaded() for entry in read_entries(project.scenarios) if entry.document.runs_in("")]

    def transcripts():
        with Stage(project.launch()) as stage:
            return [stage.play(document).text for document in documents]

    def as_another(connection):
        os.environ.update(TZ="Asia/Tokyo", LC_ALL="tr_TR.ISO-8859-9", LANG="de_DE", HOME=str(shared), USER="nobody")
        tempfile.tempdir = str(shared)
        os.chdir(shared)
        if os.getuid() == 0:
            os.setgid(NOBODY)
            os.setuid(NOBODY)
        connection.send(transcripts())

    ours = transcripts()
    context = multiprocessing.get_context("fork")
    receiving, sending = context.Pipe()
    with sending:
        (other := context.Process(target=as_another, args=(sending,))).start()
    assert receiving.recv() == ours
    other.join()
    assert len(ours) > 3
    assert all("(sim) " in text or "$ " in text for text in ours)
