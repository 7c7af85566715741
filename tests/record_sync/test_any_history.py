"""A few seeded histories. For a long run of new ones, set RECORD_MINUTES, and run pytest with -s to see the counts."""

import os
import time

import pytest
from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.support.record_histories import COUNTS, Team, TeamOnTwoMachines

pytestmark = pytest.mark.slow

pytest_plugins = ["tests.support.remote_records"]


def test_no_history_loses_a_value_and_one_without_concurrent_edits_raises_no_conflict(db):
    play_histories(Team)


def test_the_same_holds_for_clones_on_two_machines(remote):
    remote.has_a_machine_for_each_folder = True
    play_histories(TeamOnTwoMachines)


def play_histories(team):
    COUNTS.clear()
    deadline = time.monotonic() + 60 * float(os.environ.get("RECORD_MINUTES", 0))
    # Shrinking a history takes many minutes of git.
    seeded = settings(max_examples=8, stateful_step_count=10, phases=[Phase.generate])
    run_state_machine_as_test(team, settings=seeded)
    while time.monotonic() < deadline:
        run_state_machine_as_test(team, settings=settings(seeded, stateful_step_count=20, derandomize=False))
    print(dict(COUNTS))
    assert COUNTS["edits taken"] and COUNTS["files written"]
