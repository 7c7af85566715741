"""`xceweb prove` finds the variant in which a guard shows its bug."""

import pytest

from tests.support.proving import Team

VARIANTS = """
[variants.asan]
make = "echo asan >> {builds}; sed s/hidden/echo/ sim.sh > built.sh"
[variants.valgrind]
make = "exit 1"
pull_requests = false
"""


@pytest.fixture
def team(checkout):
    """Only the asan build runs what follows the word `hidden`."""
    checkout.format = 3
    team = Team(checkout, make="sed s/hidden/:/ sim.sh > built.sh")
    settings = checkout.folder / "xceweb.toml"
    settings.write_text(settings.read_text() + VARIANTS.format(builds=team.builds))
    return team


@pytest.mark.parametrize("keys", [{"variants": ["asan"]}, {}], ids=["runs only there", "fails only there"])
def test_a_guard_is_proven_in_the_variant_that_shows_its_bug(team, keys):
    team.commit("Start", ask="hidden leak; echo right")
    team.guard("bug-1", "ask", **keys)
    fix = team.commit("Fix bug-1", ask="echo right")
    ran = team.checkout.xceweb("prove")
    assert (ran.code, f"(fix {fix[:7]}, by its message, in asan)" in ran.out) == (0, True), ran.out
    assert team.checkout.xceweb("prove", "--variant", "default").out.startswith("unknown" if keys else "missed")


def test_no_other_variant_is_built_for_a_bug_that_the_first_proves(team):
    team.fix("bug-1", "ask")
    assert (team.checkout.xceweb("prove").code, team.built()) == (0, [])


def test_a_bug_is_missed_if_each_guard_misses_it_wherever_it_runs(team):
    team.commit("Start", ask="echo right", tell="echo right", other="echo wrong")
    team.guard("bug-1", "ask", variants=["default"])
    team.guard("bug-1", "tell", variants=["asan"])
    team.commit("Fix bug-1", other="echo right")
    assert team.checkout.xceweb("prove").out.startswith("missed bug-1  ask and tell pass before the fix too")


def test_a_variant_for_releases_is_tried_for_a_guard_that_runs_in_no_other(team):
    team.commit("Start", ask="echo wrong")
    team.guard("bug-1", "ask", variants=["valgrind"])
    team.commit("Fix bug-1", ask="echo right")
    out = team.checkout.xceweb("prove").out
    assert (out.startswith("unknown bug-1"), "does not build" in out, "in valgrind)" in out) == (True, True, True)
