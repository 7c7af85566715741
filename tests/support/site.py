"""An installation of its own, used from outside through real processes."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg

from tests.support.clusters import SAMPLE

PASSWORD = "a-long-test-password"
ROOT = Path(__file__).resolve().parents[2]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


def answers(url, **options):
    try:
        return httpx.get(url, trust_env=False, **options).status_code == 200
    except httpx.TransportError:
        return False


def signed_in(url, name="editor", **options):
    """A client whose writes pass the CSRF check."""
    client = httpx.Client(base_url=url, trust_env=False, timeout=180, headers={"Referer": url}, **options)
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get("accounts/login/").text)[1]
    answer = client.post("accounts/login/", data={"login": name, "password": PASSWORD, "csrfmiddlewaretoken": token})
    assert answer.status_code == 302, answer.text
    client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
    return client


class Site:
    """It uses a new database on the engine under test, or on `postgres` (a URL; empty for SQLite)."""

    def __init__(self, folder, postgres=None, **env):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.postgres = os.environ.get("XCEWEB_DATABASE_URL", "") if postgres is None else postgres
        self.command = [sys.executable, "-m", "xceweb"]
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("XCEWEB_", "DJANGO_"))}
        self.env |= {"XCEWEB_DATA_DIR": str(self.folder / "data"), **env}
        self.log = self.folder / "serve.log"
        self.processes = []
        if self.postgres:
            self.database = f"site_{uuid.uuid4().hex}"
            self.administer(f"CREATE DATABASE {self.database}")
            self.env["XCEWEB_DATABASE_URL"] = urlsplit(self.postgres)._replace(path=f"/{self.database}").geturl()

    def administer(self, statement):
        with psycopg.connect(self.postgres, autocommit=True) as connection:
            connection.execute(statement)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            self.kill(process)
        if self.postgres:
            self.administer(f"DROP DATABASE {self.database} WITH (FORCE)")

    def run(self, *arguments, **options):
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, **options)

    def ok(self, *arguments, **options):
        """Run a command that must succeed, and return its output."""
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def python(self, code):
        return self.ok("shell", "--no-imports", "--command", code)

    def start(self, *arguments):
        with self.log.open("a") as log:
            command = [*self.command, *map(str, arguments)]
            process = subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        self.processes.append(process)
        return process

    def kill(self, process):
        """kill -9, children too."""
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def serve(self, *arguments, port=None):
        """Start `xceweb serve` and return its address once it answers."""
        port = port or free_port()
        self.server = self.start("serve", "--port", port, *arguments)
        url = f"http://127.0.0.1:{port}"
        wait_until(lambda: self.server.poll() is not None or answers(f"{url}/healthz"), "xceweb serve")
        assert self.server.poll() is None, self.log.read_text()
        return url

    def account(self, name="editor", role="editor", password=PASSWORD):
        """Create an account and return an API token of it."""
        return self.python(
            "from scenarios.services.setup import ensure_database; ensure_database()\n"
            "from scenarios.models import User; from scenarios.services.accounts import create_token\n"
            f"print(create_token(User.objects.create_user({name!r}, password={password!r}, role={role!r}), 'tests'))"
        ).strip()

    def fill(self):
        """Store something of everything, and return an editor's token."""
        token = self.account()
        sample = SAMPLE.replace("cpus: 16", "cpus: 18446744073709551615").replace("0.25", ".inf")
        (self.folder / "sample.yaml").write_text(
            sample + '  - {command: info job 7, baseline: "a\\nb\\n", masks: [x+]}\n'
        )
        self.ok("import_scenario", "sample.yaml")
        self.python("from tests.support.populate import populate; populate()")
        return token
