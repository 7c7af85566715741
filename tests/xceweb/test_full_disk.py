"""A server that is restarted on a full disk serves its pages, and takes changes again once there is room."""

import shutil
import sys

import httpx
import pytest

from tests.support.site import Site, wait_until

pytestmark = pytest.mark.slow
# It runs in a sandbox whose /mnt is a small disk. The test makes room by creating the file `free`.
FILL_AND_RUN = """
cp -r data /mnt/data
cat /dev/zero > /mnt/filler 2> /dev/null
(until [ -e free ]; do sleep 0.1; done; rm /mnt/filler) &
XCEWEB_DATA_DIR=/mnt/data TMPDIR=/mnt exec "$@"
"""


def test_it_serves_pages_refuses_changes_and_recovers(tmp_path):
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not on PATH")
    with Site(tmp_path, postgres="", XCEWEB_SECRET_KEY="k" * 50) as site:
        token = site.account()
        sandbox = ["bwrap", "--dev-bind", "/", "/", "--size", "20000000", "--tmpfs", "/mnt"]
        site.command = [*sandbox, "sh", "-c", FILL_AND_RUN, "sh", sys.executable, "-m", "xceweb"]
        url = site.serve("--workers", 1)
        with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False) as client:

            def comment(**options):
                return client.post("/api/v1/bugs/bug-1800/comments", json={"text": "Seen."}, **options)

            for page in ("/", "/bugs/?q=bytes", "/bugs/bug-1800/", "/scenarios/bug-1800/workers/"):
                assert client.get(page).status_code == 200
            for refused in (comment(), comment(headers={"Idempotency-Key": "one"})):
                assert (refused.status_code, "disk is full" in refused.text) == (503, True)
            (tmp_path / "free").touch()
            wait_until(lambda: comment().status_code == 201, "the server to take a change", seconds=20)
            assert client.get("/api/v1/bugs/bug-1800/timeline").text.count("Seen.") == 1
