"""Timing commands and requests from outside, as a user meets them."""

import os
import statistics
import subprocess
import time


def timed_command(site, *arguments, expect=(0,), **options):
    """Seconds and peak megabytes of one `xceweb` process."""
    started = time.perf_counter()
    command = [*site.command, *map(str, arguments)]
    with site.log.open("a") as log:
        process = subprocess.Popen(command, env=site.env, stdout=log, stderr=log, **options)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in expect, site.log.read_text()[-2000:]
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def median_ms(request, times=30):
    """After five warm-ups. `request` returns a response, which must not be an error."""
    durations = []
    for _ in range(times + 5):
        started = time.perf_counter()
        status = request().status_code
        durations.append(time.perf_counter() - started)
        assert status < 400, status
    return statistics.median(durations[5:]) * 1000
