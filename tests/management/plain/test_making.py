"""`run` builds first, as `make` in xceweb.toml says."""

import pytest

from tests.support.programs import is_running, signers
from tests.support.site import wait_until

SIM = 'printf "(sim) "; while read -r line; do cat {folder}/built; printf "(sim) "; done\n'


@pytest.fixture
def project(checkout):
    checkout.write("sim.sh", SIM.format(folder=checkout.folder))
    checkout.write("built", "stale\n")
    checkout.scenario("one", {"run": "ask", "expect": "fresh"})
    checkout.configure(exec="sh sim.sh", make="echo fresh > built")
    return checkout


@pytest.mark.parametrize(("flags", "code"), [((), 0), (("--no-make",), 1), (("--exec", "sh sim.sh"), 1)])
def test_it_builds_first_unless_told_what_to_run(project, flags, code):
    assert project.run(*flags).code == code


def test_a_build_that_fails_runs_no_stale_program(project):
    project.configure(exec="sh sim.sh", make="echo sim.c:3: error; exit 2")
    ran = project.run()
    assert (ran.code, ran.out) == (1, "")
    assert ("sim.c:3: error" in ran.err, "exit 2" in ran.err) == (True, True)


def test_a_variant_is_built_by_its_own_command_and_an_undeclared_one_is_refused(project):
    project.configure(exec="sh sim.sh", make="false", **{"variants.asan.make": "echo fresh > built"})
    assert project.run("--variant", "asan").code == 0
    refused = project.run("--variant", "tsan")
    assert (refused.code, "no [variants.tsan]" in refused.err) == (2, True)
    assert project.run("--variant", "tsan", "--no-make").code == 0


def test_a_build_gets_no_secret(project, monkeypatch):
    for name in ("XCEWEB_TOKEN", "GITEA_TOKEN", "DB_PASSWORD"):
        monkeypatch.setenv(name, "correct-horse")
    monkeypatch.setenv("CC", "clang")
    project.configure(exec="sh sim.sh", make="env > seen")
    project.run()
    seen = (project.folder / "seen").read_text()
    assert ("correct-horse" in seen, "CC=clang" in seen) == (False, True)


def test_a_build_that_hangs_is_ended_with_all_that_it_started(project):
    project.configure(exec="sh sim.sh", make="setsid sleep 100 & echo $! > signed; sleep 100", make_timeout=0.5)
    ran = project.run()
    assert (ran.code, "no end within 0.5 s" in ran.err) == (1, True)
    wait_until(lambda: not is_running(signers(project.folder / "signed")[0]), "the build's end", 5)
