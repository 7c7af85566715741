"""`xceweb bisect`, with real git, on the example repository and on histories of a one-line program."""

import subprocess
import sys

import pytest

from scenarios.bugs.editing import create_bug
from scenarios.bugs.models import Bug
from scenarios.core.accounts import create_token
from scenarios.core.actor import Actor, Via
from scenarios.example import write_example
from scenarios.runs.models.runs import Build, Run
from tests.support.git import Repository
from tests.support.programs import installed, is_running, signers
from tests.support.site import wait_until

SIM = 'printf "(sim) "; while read -r line; do echo {answer}; printf "(sim) "; done\n'
BUILD = ("--make", "test ! -e broken && cp sim.sh built.sh", "--exec", "sh built.sh")


def state_of(repository):
    questions = ("status --porcelain --branch --ignored", "diff", "for-each-ref", "reflog", "worktree list")
    return [repository.git(*question.split()) for question in questions]


@pytest.mark.django_db
def test_the_examples_leak_is_found_and_lands_on_its_bug(checkout, client):
    installed("cc")
    write_example(checkout.folder / "example")
    repository = Repository(checkout.folder / "example")
    culprit = repository.git("rev-parse", ":/Free a job's slots where it finishes")
    (repository.path / "sim.c").write_text("work in progress")
    before = state_of(repository)

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(repository.path)
        ends = ("--good", "v0.3", "--bad", "leak")
        ran = checkout.xceweb("bisect", "scenarios/leak-on-kill.yaml", *ends, "--make", "make", "--store")
    assert (ran.code, ran.out.splitlines()[-1]) == (0, f"first bad commit: {culprit}"), ran.err
    assert state_of(repository) == before

    bug = Bug.objects.get(public_id="example-2")
    assert f"{bug.get_absolute_url()}\n" in ran.out
    assert bug.events.last().new == f"{culprit[:7]} Free a job's slots where it finishes"
    page = client.get(bug.get_absolute_url()).text
    assert culprit in page.partition("First bad commit")[2].partition("</div>")[0]
    assert not Run.objects.exists()
    assert not Build.objects.exists()


@pytest.fixture
def history(checkout):
    """Makes a commit for each word: `right`, `wrong`, or `broken`, which does not build."""
    repository = Repository.create(checkout.folder)
    checkout.write(".gitignore", "scenarios\n")
    checkout.scenario("one", {"run": "ask", "expect": "right"}, bugs=["bug-1"])

    def make(words):
        commits = []
        for word in words.split():
            checkout.write("sim.sh", SIM.format(answer=word))
            (checkout.folder / "broken").unlink(missing_ok=True)
            if word == "broken":
                checkout.write("broken", "")
            commits.append(repository.commit(word))
        return commits

    return make


def bisect(checkout, good, *more):
    return checkout.xceweb("bisect", "scenarios/one.yaml", "--good", good, *BUILD, *more)


def test_a_commit_that_does_not_build_is_skipped(checkout, history):
    commits = history("right broken broken broken right wrong wrong")
    ran = bisect(checkout, commits[0])
    assert "does not build" in ran.out
    assert (ran.code, ran.out.splitlines()[-1]) == (0, f"first bad commit: {commits[5]}")


def test_where_a_skipped_commit_may_be_the_first_bad_one_no_answer_is_made_up(checkout, history):
    commits = history("right right broken wrong wrong")
    ran = bisect(checkout, commits[0])
    assert (ran.code, "first bad commit" in ran.out) == (1, False)
    assert [commit in ran.err for commit in commits] == [False, False, True, True, False]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("right right", "passes on the bad commit"),
        ("wrong wrong", "fails on the good commit"),
        ("broken wrong", "cannot be judged: does not build"),
        ("wrong", "--good must be the earlier one"),
    ],
)
def test_both_ends_are_checked_first(checkout, history, words, said):
    ran = bisect(checkout, history(words)[0])
    assert (ran.code, said in ran.err) == (2, True), ran.err
    assert len(Repository(checkout.folder).git("worktree", "list").splitlines()) == 1


def test_a_good_commit_on_a_branch_that_mended_it_is_no_answer(checkout, history):
    fork, bad = history("wrong wrong")
    Repository(checkout.folder).git("switch", "--create", "mended", fork)
    ran = bisect(checkout, history("right")[0], "--bad", bad)
    assert (ran.code, "fails already where" in ran.err) == (1, True), ran.err


def test_a_full_path_into_the_checkout_means_each_commits_own_program(checkout, history):
    commits = history("right wrong")
    ran = bisect(checkout, commits[0], "--exec", f"sh {checkout.folder}/sim.sh")
    assert ran.out.splitlines()[-1] == f"first bad commit: {commits[1]}"


def test_a_known_open_scenario_can_be_bisected(checkout, history):
    commits = history("right wrong")
    checkout.scenario("one", {"run": "ask", "expect": "right", "known_open": True}, bugs=["bug-1"])
    assert bisect(checkout, commits[0]).out.splitlines()[-1] == f"first bad commit: {commits[1]}"


def test_a_cancelled_bisect_leaves_no_work_tree_and_no_compiler(checkout, history, tmp_path):
    good, _ = history("right wrong")
    repository, signed = Repository(checkout.folder), tmp_path / "signed"
    before = state_of(repository)
    command = [sys.executable, "-m", "xceweb", "bisect", "scenarios/one.yaml", "--good", good, "--exec", "sh sim.sh"]
    with subprocess.Popen([*command, "--make", f"sleep 100 & echo $! > {signed}; wait"]) as process:
        wait_until(lambda: signers(signed), "the build")
        process.terminate()
    assert (process.returncode, state_of(repository)) == (143, before)
    wait_until(lambda: not is_running(signers(signed)[0]), "the build's end")


def test_a_server_keeps_the_answer_once(checkout, history, live_server, account, monkeypatch):
    monkeypatch.setenv("XCEWEB_TOKEN", create_token(account("editor"), "tests"))
    bug = create_bug(Actor("ada", Via.PAGE), title="It is wrong")
    commits = history("right wrong")
    checkout.scenario("one", {"run": "ask", "expect": "right"}, bugs=[bug.public_id, "nobody-1"])
    for _ in range(2):
        ran = bisect(checkout, commits[0], "--server", live_server.url)
        assert "not kept on 'nobody-1'" in ran.err.replace('"', "'")
    assert list(bug.bisections.values_list("commit", flat=True)) == [commits[1]]
    assert bug.events.filter(kind="found the first bad commit").count() == 1


def test_a_partial_clone_is_built_as_its_xceweb_toml_says(checkout, history, tmp_path, monkeypatch):
    checkout.configure(make="cp sim.sh built.sh", exec="sh built.sh")
    commits = history("right muddled right wrong wronger wrongest")[2:]
    origin = Repository(checkout.folder)
    origin.git("config", "uploadpack.allowFilter", "true")
    clone = origin.clone(tmp_path / "clone", "--filter=blob:none")
    assert "?" in clone.git("rev-list", "--objects", "--missing=print", "HEAD")
    monkeypatch.chdir(clone.path)
    ran = checkout.xceweb("bisect", checkout.folder / "scenarios/one.yaml", "--good", commits[0])
    assert (ran.code, ran.out.splitlines()[-1]) == (0, f"first bad commit: {commits[1]}"), ran.err


def test_a_build_that_hangs_is_ended(checkout, history):
    checkout.configure(make="sleep 100", make_timeout=0.2, exec="sh sim.sh")
    ran = checkout.xceweb("bisect", "scenarios/one.yaml", "--good", history("right wrong")[0])
    assert (ran.code, "does not build (no end within 0.2 s)" in ran.err) == (2, True), ran.err
