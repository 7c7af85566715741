import pytest

from scenarios.cluster import Step
from scenarios.readers.volatile import masks_for
from scenarios.runner.proposals import fits


def passes(recorded, printed):
    return fits(Step("show", recorded + "\n", masks=masks_for([recorded])), [printed], ())


@pytest.mark.parametrize(
    ("today", "next_year"),
    [
        ("submitted 2026-12-31 slots=4", "submitted 2027-01-05 slots=4"),
        ("at 2026-12-31T18:00:05Z slots=4", "at 2027-01-05T07:10:59Z slots=4"),
        ("2026/12/31 18:00:05.123 slots=4", "2027/01/05 07:10:59.9 slots=4"),
        ("Started:  Thu Dec 31 18:00:05 2026 slots=4", "Started:  Tue Jan  5 07:10:59 2027 slots=4"),
        ("Thu Dec 31 18:00:05 UTC 2026 slots=4", "Tue Jan  5 07:10:59 UTC 2027 slots=4"),
        ("Dec 31 18:00:05 workerd[812]: slots=4", "Jan  5 07:10:59 workerd[90211]: slots=4"),
        ("finished=10:41:07 slots=4", "finished=23:00:00 slots=4"),
        ("submit_time=1798740005 slots=4", "submit_time=1830276005 slots=4"),
        ("pid=812 slots=4", "pid=90211 slots=4"),
        ("started process 812, PID:  7 slots=4", "started process 90211, PID: 66 slots=4"),
        ("job at 0x55d0c3a012a0 slots=4", "job at 0x7ffe00000010 slots=4"),
    ],
)
def test_a_recording_passes_next_year_and_still_fails_on_a_real_figure(today, next_year):
    assert passes(today, next_year)
    assert not passes(today, next_year.replace("slots=4", "slots=5"))


@pytest.mark.parametrize(
    "line",
    [
        "TimeLimit=01:00:00",
        "resource mem: value=1717986918.000000 used=2147483648",
        "flags=0x00000011",
        "mac 00:16:3e:10:20:30",
        "job 7 on node01, rapid=3",
    ],
)
def test_a_figure_that_only_looks_volatile_gets_no_mask(line):
    assert masks_for([line]) == ()


def test_a_mask_hides_no_other_figure_of_its_shape():
    assert not passes("start=10:41:07 limit=01:00:00", "start=11:00:00 limit=02:00:00")


@pytest.mark.parametrize("label", ["limit=", "Elapsed: ", "runtime ", "walltime   "])
def test_a_duration_is_judged_beside_a_time_that_has_no_label(label):
    recorded = f"10:41:07 job 1 {label}00:05:00"
    assert passes(recorded, f"23:00:00 job 1 {label}00:05:00")
    assert not passes(recorded, f"10:41:07 job 1 {label}00:06:00")
    assert masks_for([f"job 1 {label}00:05:00"]) == ()
