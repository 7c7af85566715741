"""What XCE's three log sites do with a value today, as bug-1590 records it."""

from typing import NamedTuple

from scenarios.cluster import Value


class SiteOutcome(NamedTuple):
    text: str
    logs_value: bool = False


LOGGED = SiteOutcome("logs the value", logs_value=True)


def log_sites(value: Value) -> tuple[SiteOutcome, SiteOutcome, SiteOutcome]:
    """Say what each place that logs a value does with it: the scheduler, then the controller's worker.c
    and dataex.c.
    """
    if value.wire == "fvalue":
        return LOGGED, LOGGED, LOGGED
    if value.wire == "svalue":
        scheduler = LOGGED
    elif value.wire == "bvalue":
        scheduler = SiteOutcome("skips it")
    else:
        scheduler = SiteOutcome("not on record")
    return scheduler, SiteOutcome("which=N (non-numeric)"), SiteOutcome("logs nothing")
