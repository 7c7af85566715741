"""Pastes from real shells, of a real program that ends in each way."""

import subprocess

import pytest

from scenarios.readers.capture.ending import ECHO_EXIT, ECHO_EXIT_IN_FISH
from scenarios.verification.judge import judge
from tests.support.pastes import of_steps
from tests.support.programs import installed
from tests.support.shells import PROMPT, SHELLS, Shell

pytestmark = pytest.mark.slow

SOURCE = r"""
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

static const char *how;
static void end() {
    printf("saving state...");
    fflush(stdout);
    if (!strcmp(how, "segv")) *(volatile int *)0 = 1;
    if (!strcmp(how, "abort")) abort();
    if (!strcmp(how, "throw")) throw std::runtime_error("disk full");
    if (!strcmp(how, "kill")) raise(SIGKILL);
    if (!strcmp(how, "code")) _Exit(3);
}
int main(int, char **arguments) {
    how = arguments[1];
    atexit(end);
    char line[99];
    while (printf("(sim) "), fgets(line, sizeof line, stdin) && strcmp(line, "quit\n"))
        if (line[0] == 's') puts("job 1: queued");
}
"""
CRASH_TEST = of_steps("submit 1", "kill 1")
JUDGED = of_steps({"run": "submit 1", "expect": "job 1: queued"}, {"run": "kill 1", "expect": ""})
DEATHS = ("segv", "abort", "throw", "kill")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shells")
    subprocess.run([installed("g++"), "-x", "c++", "-", "-o", folder / "sim"], input=SOURCE.encode(), check=True)
    (folder / "Makefile").write_text("run:\n\t./sim $(HOW)\n")
    return folder


@pytest.fixture(scope="module", params=[(name, cores) for name in SHELLS for cores in ("0", "2048")], ids="-".join)
def shell(request, folder):
    name, core_size = request.param
    with Shell(name, folder) as shell:
        shell.enter(f"ulimit -c {core_size}\n")
        yield shell


def echo_in(shell):
    return ECHO_EXIT_IN_FISH if shell.name == "fish" else ECHO_EXIT


def play(shell, start, leave="quit\n"):
    shell.clear()
    for line in (start, "submit 1", "kill 1"):
        shell.enter(f"{line}\n")
    shell.enter(leave, until=PROMPT)


def verdicts(shell, *documents):
    """Of the window's text, which a log of the session must agree with."""
    found = [judge(document, shell.copied()).verdict for document in documents]
    assert [judge(document, shell.logged()).verdict for document in documents] == found, shell.logged()
    return found


def test_a_correct_build_passes_the_first_time(shell):
    play(shell, "./sim well")
    assert verdicts(shell, JUDGED, CRASH_TEST) == ["passed", "not verified"], shell.copied()
    shell.enter(f"{echo_in(shell)}\n")
    assert verdicts(shell, JUDGED, CRASH_TEST) == ["passed", "passed"], shell.copied()


@pytest.mark.parametrize(("how", "verdict"), [("well", "passed"), ("segv", "failed"), ("code", "failed")])
def test_the_verify_pages_lines_may_be_pasted_all_at_once(shell, how, verdict):
    shell.clear()
    shell.enter(f"./sim {how}\n")
    shell.enter(f"submit 1\nkill 1\nquit\n{echo_in(shell)}\n", until=tuple(f"={n}\n{PROMPT}" for n in (0, 3, 139)))
    assert verdicts(shell, JUDGED, CRASH_TEST) == [verdict, verdict], shell.copied()


@pytest.mark.parametrize("how", DEATHS)
@pytest.mark.parametrize(("start", "leave"), [("./sim {}", "quit\n"), ("./sim {}", "\4"), ("make HOW={}", "quit\n")])
def test_a_death_at_the_end_fails_with_or_without_the_exit_line(shell, how, start, leave):
    play(shell, start.format(how), leave)
    assert verdicts(shell, JUDGED, CRASH_TEST) == ["failed", "failed"], shell.copied()
    shell.enter(f"{echo_in(shell)}\n")
    assert verdicts(shell, JUDGED, CRASH_TEST) == ["failed", "failed"], shell.copied()


def test_a_wrong_exit_code_shows_only_in_the_exit_line(shell):
    play(shell, "./sim code")
    assert verdicts(shell, CRASH_TEST) == ["not verified"]
    shell.enter(f"{echo_in(shell)}\n")
    assert verdicts(shell, JUDGED, CRASH_TEST, of_steps("submit 1", "kill 1", exit=3)) == ["failed", "failed", "passed"]
