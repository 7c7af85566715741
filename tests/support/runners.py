"""An installation with a real runner in a real clone."""

import shutil
import subprocess

import httpx
import pytest

from tests.support.site import default_tls, free_port, wait_until

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


class Farm:
    """A `site`'s server, and runners in `clone`. `api` is an editor's client."""

    def __init__(self, site, clone, workers=1):
        self.site, self.clone, self.port, self.workers = site, clone, free_port(), workers
        self.home = site.folder / "home"
        self.home.mkdir()
        self.log = site.folder / "runner.log"
        headers = {"Authorization": f"Bearer {site.account()}"}
        self.token = site.ok("create_token", "runner", "--bot").strip()
        self.serve()
        self.api = httpx.Client(
            base_url=f"{self.url}/api/v1", headers=headers, trust_env=False, verify=default_tls(), timeout=90
        )

    def serve(self):
        self.url = self.site.serve("--workers", self.workers, port=self.port)

    def start_runner(self, *options):
        """Start a runner with a bot's token, and wait until it is online."""
        environment = self.site.env | {"XCEWEB_TOKEN": self.token, "HOME": str(self.home)}
        environment.pop("XDG_CACHE_HOME", None)
        command = [*self.site.command, "runner", "--server", self.url, *map(str, options)]
        with self.log.open("w") as log:
            self.runner = subprocess.Popen(
                command, env=environment, cwd=self.clone, stdout=log, stderr=log, start_new_session=True
            )
        self.site.processes.append(self.runner)
        wait_until(lambda: "is online" in self.log.read_text() or self.runner.poll() is not None, "the runner")
        assert self.runner.poll() is None, self.log.read_text()

    def post(self, path, **body):
        response = self.api.post(path, json=body)
        assert response.is_success, response.text
        return response.json()

    def put_scenario(self, slug, text):
        response = self.api.put(f"/scenarios/{slug}", content=text, headers={"Content-Type": "text/plain"})
        assert response.is_success, response.text

    def job(self, number):
        return self.api.get(f"/jobs/{number}").json()

    def ended(self, number):
        """Wait for a job's end, and return it."""
        return wait_until(
            lambda: (job := self.job(number))["state"] in ("done", "failed", "cancelled") and job, f"job {number}"
        )

    def do(self, **wish):
        return self.ended(self.post("/jobs", **wish)["id"])

    def console(self, **wish):
        """Open a console, and return its number."""
        number = self.post("/jobs", kind="console", **wish)["id"]
        self.replies(number, 0)
        return number

    def replies(self, console, line):
        def answered():
            job = self.job(console)
            replies = self.api.get(f"/jobs/{console}/lines", params={"after": line - 1}).json()[0]["replies"]
            assert replies or job["state"] not in ("failed", "done"), job
            return replies

        return wait_until(answered, f"the answer to line {line}")

    def type(self, console, text, **more):
        """Type a line, and return each build's reply."""
        [line] = self.post(f"/jobs/{console}/lines", text=text, **more)
        return self.replies(console, line["number"])

    def printed(self, console, text, **more):
        """Type a line, and return what the last build printed."""
        return "\n".join(self.type(console, text, **more)[-1]["exchange"]["lines"])
