"""What a person sees and types: xceweb itself on a pseudo-terminal."""

import signal

from scenarios.readers.attachments import read_scenario_file
from tests.support.site import wait_until
from tests.support.window import window


def test_a_run_shows_a_progress_bar_that_goes_and_a_diff_with_the_changed_word_marked(checkout):
    checkout.scenario("a", {"run": "say slots used 2", "expect": "slots used 0"})
    checkout.scenario("b", f"await {checkout.folder}/go")
    with window(checkout, "run") as shown:
        shown.wait_for("1/2")
        checkout.write("go", "")
        shown.wait_for("1 passed, 1 failed")
        assert "Running" not in shown.text()
        assert [shown.cell_at(text).fg for text in ("- slots", "+ slots")] == ["red", "green"]
        assert [shown.cell_at(text).reverse for text in ("used 0", "0")] == [False, True]


def test_record_shows_the_real_output_of_what_is_typed_and_ends_at_ctrl_d(checkout):
    with window(checkout, "record", "new.yaml") as shown:
        shown.wait_for("a test's REPL\n(sim)")
        shown.process.send(b"counx\x7ft\n")
        shown.wait_for("(sim) count\ncount=1\n(sim)")
        shown.process.send(b"\x04")
        shown.wait_for("Wrote 1 step to new.yaml")
    assert [step.expect for step in read_scenario_file(checkout.folder / "new.yaml").steps] == ["count=1\n"]


def test_ctrl_c_at_a_command_that_hangs_keeps_the_steps_before_it(checkout):
    signed = checkout.folder / "signed"
    with window(checkout, "record", "new.yaml") as shown:
        shown.wait_for("(sim)")
        shown.process.send(b"count\n")
        shown.wait_for("count=1\n(sim)")
        shown.process.send(f"stall {signed}\n".encode())
        wait_until(signed.exists, "the program to hang")
        shown.process.send_signal(signal.SIGINT)
        shown.wait_for("Wrote 1 step to new.yaml")
