"""A few seeded histories. For many new ones, set RECORD_HISTORIES to their number, and run pytest with -s."""

import os

from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.support.record_histories import TALLY, Team


def test_no_history_loses_a_value_and_one_without_concurrent_edits_raises_no_conflict(db):
    # Shrinking a history takes many minutes of git.
    options = settings(max_examples=8, stateful_step_count=10, phases=[Phase.generate])
    if count := os.environ.get("RECORD_HISTORIES"):
        options = settings(options, max_examples=int(count), stateful_step_count=20, derandomize=False)
    run_state_machine_as_test(Team, settings=options)
    print(dict(TALLY))
    assert TALLY["edits taken"] and TALLY["files written"]
