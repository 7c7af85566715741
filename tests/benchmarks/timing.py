"""Timing commands and requests from outside, as a user meets them."""

import os
import re
import statistics
import subprocess
import time

import httpx

PASSWORD = "a-long-test-password"


def timed_command(site, *arguments, expect=0, **options):
    """Seconds and peak megabytes of one `xceweb` process."""
    started = time.perf_counter()
    command = [*site.command, *map(str, arguments)]
    with site.log.open("a") as log:
        process = subprocess.Popen(command, env=site.env, stdout=subprocess.DEVNULL, stderr=log, **options)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == expect, site.log.read_text()[-2000:]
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


def signed_in(url, name="editor", **options):
    """A client whose writes pass the CSRF check."""
    client = httpx.Client(base_url=url, trust_env=False, timeout=180, headers={"Referer": url}, **options)
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get("accounts/login/").text)[1]
    answer = client.post("accounts/login/", data={"login": name, "password": PASSWORD, "csrfmiddlewaretoken": token})
    assert answer.status_code == 302, answer.text
    client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
    return client
