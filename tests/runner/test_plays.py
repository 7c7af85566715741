"""Retries, flaky scenarios and repeats, with a command that counts its plays."""

import pytest


@pytest.fixture
def plays(checkout):
    """Writes a scenario that fails in these plays, and returns a function that says how many there were."""

    def write(*failing, wrong="echo wrong", **keys):
        count = checkout.write("count", "")
        cases = "|".join(map(str, failing)) or "0"
        script = f"'echo >> {count}; case $(wc -l < {count}) in {cases}) {wrong};; *) echo right; esac'"
        checkout.configure(exec="sh -c", kind="command")
        checkout.scenario("one", {"run": script, "expect": "right"}, **keys)
        return lambda: len(count.read_text())

    return write


@pytest.mark.parametrize(
    ("failing", "total", "code", "first_line"),
    [
        ((), 1, 0, "passed       one"),
        ((1, 2, 3), 3, 1, "failed       one"),
        ((1,), 3, 1, "flaky        one  (failed 1 of 3)"),
        ((1, 2), 3, 1, "flaky        one  (failed 2 of 3)"),
    ],
)
def test_a_failed_scenario_is_played_twice_more_and_never_passes(checkout, plays, failing, total, code, first_line):
    played = plays(*failing)
    ran = checkout.run()
    assert (played(), ran.code, ran.out.splitlines()[0]) == (total, code, first_line)


def test_a_time_out_is_not_played_again(checkout, plays):
    played = plays(1, wrong="sleep 60")
    assert "timed out" in checkout.results("--timeout", 1)["one"]["summary"]
    assert played() == 1


@pytest.mark.parametrize(
    ("keys", "flags"), [({"repeat": 25}, []), ({}, ["--repeat", 25]), ({"repeat": 25}, ["--repeat", 2])]
)
def test_a_repeated_scenario_passes_only_if_every_play_does(checkout, plays, keys, flags):
    played = plays(3, 7, 8, 25, **keys)
    ran = checkout.run(*flags)
    assert (played(), ran.code) == (25, 1)
    assert "failed       one  (failed 4 of 25)" in ran.out
    assert "+ wrong" in ran.out
    ran = checkout.run(*flags)
    assert (played(), ran.code) == (50, 0)
    assert "passed 25 of 25" in ran.out


def test_a_flaky_output_is_not_accepted(checkout, plays):
    plays(1)
    before = (checkout.folder / "scenarios/one.yaml").read_text()
    ran = checkout.run("--update")
    assert (ran.code, (checkout.folder / "scenarios/one.yaml").read_text()) == (1, before)
    assert "some of its plays passed" in ran.err


def test_a_repeated_scenario_that_is_updated_passes(checkout, plays):
    plays(1, 2, 3, 4, 5, 6, repeat=3)
    assert checkout.run("--update").code == 0


def test_a_known_open_failure_that_shows_in_one_play_has_not_started_to_pass(checkout, plays):
    plays(2, repeat=3, known_open=True)
    assert checkout.run().out.startswith("known open   one")


@pytest.mark.parametrize("count", ["0", "-1", "many", "10001"])
def test_repeat_takes_a_number_of_plays(checkout, plays, count):
    played = plays()
    ran = checkout.run(f"--repeat={count}")
    assert (ran.code, played()) == (2, 0)
    assert "not a number of plays" in ran.err


def test_a_scenario_is_run_only_in_its_variants(checkout):
    checkout.configure(variants={"asan": {}})
    checkout.scenario("always", "count")
    checkout.scenario("leak", "count", variants=["ASan"])
    assert list(checkout.results()) == ["always"]
    assert "leak is not run: it is for --variant asan" in checkout.run().err
    assert list(checkout.results("--variant", "asan")) == ["always", "leak"]
    assert checkout.run("scenarios/leak.yaml").code == 2
    checkout.scenario("leak", "count", variants=["asn"])
    assert "leak.yaml: xceweb.toml has no [variants.asn]; did you mean 'asan'" in checkout.run().err


def test_a_bugs_id_runs_its_scenarios(checkout):
    checkout.scenario("a", "count", bugs=["bug-1"])
    checkout.scenario("b", "count", bugs=["bug-2"])
    checkout.scenario("c", "count", bugs=["bug-2", "bug-1"])
    assert list(checkout.results("BUG-1")) == ["a", "c"]
