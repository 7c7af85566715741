import pytest

from scenarios.readers.failure_lines import telling_line


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("time 1\njob 1 killed\ntests.c:57: used is 2, and should be 0\n", "tests.c:57: used is 2, and should be 0"),
        ("time 1\nThe test died: Segmentation fault", "The test died: Segmentation fault"),
        ("def test_size():\n>       assert size() == 2\nE       assert 1 == 2\n\nq.py:3: Error", "assert 1 == 2"),
        ("[  ERROR   ] --- 2 != 0\n[   LINE   ] --- q.c:9: error: Failure!", "[  ERROR   ] --- 2 != 0"),
        ("=== RUN   TestQueue/fails\n    q_test.go:12: got 1\n--- FAIL: TestQueue/fails", "q_test.go:12: got 1"),
        ("starting\n==7==ERROR: AddressSanitizer: SEGV", "==7==ERROR: AddressSanitizer: SEGV"),
        ("The program ended while this test was running.\n\nerror", "The program ended while this test was running."),
        ("\nexit status 3\nat 10.0.0.1:80: nothing", "exit status 3"),
        ("", ""),
    ],
)
def test_the_complaint_is_found_among_ordinary_output(text, line):
    assert telling_line(text) == line
