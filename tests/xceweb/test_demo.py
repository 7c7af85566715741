"""What `make demo` runs."""

import os
import re
import signal
import subprocess
import sys

import httpx
import psutil
import pytest

from tests.support.runners import needs_bubblewrap
from tests.support.site import ROOT, default_tls, wait_until

pytestmark = [pytest.mark.slow, needs_bubblewrap]


def test_one_link_signs_in_to_a_proven_example_with_a_runner_and_ctrl_c_ends_everything(tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch), "XCEWEB_DATA_DIR": str(tmp_path / "my-own-data")}
    command = [sys.executable, "-m", "xceweb.demo"]
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            link = next(line.strip() for line in demo.stdout if "http://" in line)
            with httpx.Client(trust_env=False, verify=default_tls(), follow_redirects=True, timeout=90) as browser:
                assert browser.get(f"{link}0").status_code == 404
                page = browser.get(link)
                assert page.url.path == "/bugs/example-2/"
                proofs = browser.get(page.url.join("/api/v1/proofs")).json()["items"]
                assert {"example-1", "example-2"} <= {each["bug"] for each in proofs if each["verdict"] == "proven"}

                token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
                fields = {"kind": "console", "bug": "example-2", "csrfmiddlewaretoken": token}
                console = browser.post(page.url.join("/jobs/new/"), data=fields).url
                wait_until(lambda: browser.get(console).text.count("This is not XCE") == 2, "both builds to start")
            started = psutil.Process(demo.pid).children(recursive=True)
        finally:
            demo.send_signal(signal.SIGINT)
        assert "http://" not in demo.stdout.read()
    assert demo.returncode == 0
    assert [each for each in started if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []
    assert list(tmp_path.rglob("*")) == [scratch]
