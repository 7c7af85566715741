"""Reports that no C program of the tests can make. The sanitizers' are tested with the runner, on real ones."""

import pytest

from scenarios.readers.crashes import find_crash

GO_PANIC = """before
panic: runtime error: index out of range [5] with length 0

goroutine 1 [running]:
main.(*Pool).release(...)
\t/src/pool.go:4
main.kill({0xc000012345, 0x4}, 0x7)
\t/src/main.go:21 +0x1d
main.main()
\t/src/main.go:8 +0x2a5
"""
GO_OVERFLOW = """runtime: goroutine stack exceeds 65536-byte limit
fatal error: stack overflow

runtime stack:
runtime.throw({0x4c1f2e?, 0x0?})
\t/go/src/runtime/panic.go:1094 +0x48
runtime.newstack()
\t/go/src/runtime/stack.go:1159 +0x5bd
runtime.morestack()
\t/go/src/runtime/asm_amd64.s:620 +0x7d

goroutine 1 gp=0xc000002380 m=0 mp=0x57a0a0 [running]:
main.deep(0x7?)
\t/src/main.go:5 +0x2b fp=0xc00 sp=0xc01 pc=0x49b
"""
GDB = """Program received signal SIGSEGV, Segmentation fault.
#0  0x0000555555555131 in release (job=0x0) at sim.c:4
#1  0x0000555555555150 in main () at sim.c:9
"""


@pytest.mark.parametrize(
    ("text", "signature"),
    [
        (GO_PANIC, "panic: runtime error: index out of range in main.(*Pool).release < main.kill < main.main"),
        (GO_OVERFLOW, "panic: stack overflow in main.deep"),
        (GDB, "SIGSEGV in release < main"),
        ("Assertion failed: (n > 0), function take, file sim.c, line 7.", "failed assertion (n > 0) in take"),
        ("sim: sim.cc:7: void Pool::take(int): Assertion `n' failed.", "failed assertion (n) in Pool::take"),
        ("free(): double free detected in tcache 2", ""),
        ("Segmentation fault (core dumped)", ""),
    ],
)
def test_a_signature_is_the_kind_and_first_frames_less_addresses_and_lines(text, signature):
    assert find_crash(text.split("\n")).signature == signature


@pytest.mark.parametrize("line", ["panic: off", "fatal error: no such queue", "Aborted", "*** step 3 ***"])
def test_a_programs_own_strong_words_are_no_crash(line):
    assert find_crash(["(sim) step", line, "(sim) "]) is None


def test_a_shells_notice_counts_only_in_a_paste():
    assert find_crash(["Segmentation fault"], from_shell=False) is None


WRITE = """Write at 0x00c000014108 by goroutine 7:
  main.(*Pool).take()
      /src/pool.go:9 +0x44
  main.main.func1()
      /src/main.go:14 +0x2e
"""
READ = """Previous read at 0x00c000014108 by main goroutine:
  main.report()
      /src/main.go:20 +0xb8
"""


@pytest.mark.parametrize("accesses", [(WRITE, READ), (READ, WRITE)])
def test_a_go_race_has_one_signature_whichever_access_came_first(accesses):
    text = "==================\nWARNING: DATA RACE\n" + "\n".join(accesses) + "==================\n"
    assert find_crash(text.split("\n")).signature == "data race in main.(*Pool).take < main.main.func1"


@pytest.mark.parametrize(
    ("functions", "signature"),
    [
        ("xce_die xce_fatal xce_check take main", "xce_check < take < main"),
        ("Log::Fatal assertFailed take", "take"),
        ("soldier diet main", "soldier < diet < main"),
        ("die fatal", "die < fatal"),
    ],
)
def test_frames_that_only_report_are_left_out_by_whole_words_unless_none_would_remain(functions, signature):
    frames = [f"#{number} 0x55 in {name} sim.c:4" for number, name in enumerate(functions.split())]
    report = find_crash(["==1==ERROR: AddressSanitizer: ABRT on unknown address 0x1", *frames])
    assert report.signature == f"ABRT in {signature}"
