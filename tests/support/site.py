"""An installation of its own, used from outside through real processes."""

import atexit
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psycopg

from tests.support.clusters import SAMPLE

PASSWORD = "a-long-test-password"
ROOT = Path(__file__).resolve().parents[2]
# Unless it is given these, httpx reads every root certificate for each client, even for plain HTTP.
default_tls = cache(ssl.create_default_context)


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
    options.setdefault("verify", default_tls())
    try:
        return httpx.get(url, trust_env=False, **options).status_code == 200
    except httpx.TransportError:
        return False


def signed_in(url, name="editor", **options):
    """A client whose writes pass the CSRF check."""
    options.setdefault("verify", default_tls())
    client = httpx.Client(base_url=url, trust_env=False, timeout=180, headers={"Referer": url}, **options)
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get("accounts/login/").text)[1]
    answer = client.post("accounts/login/", data={"login": name, "password": PASSWORD, "csrfmiddlewaretoken": token})
    assert answer.status_code == 302, answer.text
    client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
    return client


@cache
def _template(postgres, stage):
    """An installation that real commands make once in a session, for others to copy. Migrating takes seconds."""
    cleanup = ExitStack()
    atexit.register(cleanup.close)
    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="xceweb-template-"))
    site = cleanup.enter_context(Site(folder, postgres))
    if stage == "empty":
        site.ok("init", "--empty")
    elif stage == "bundled":
        site.install(empty=True)
        site.python("from scenarios.ops.setup import install_bundled; install_bundled()")
    else:
        site.token = site._store_everything()
    return site


class Site:
    """It uses a new database on the engine under test, or on `postgres` (a URL; empty for SQLite)."""

    def __init__(self, folder, postgres=None, **env):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.postgres = os.environ.get("XCEWEB_DATABASE_URL", "") if postgres is None else postgres
        self.command = [sys.executable, "-m", "xceweb"]
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("XCEWEB_", "DJANGO_"))}
        self.env |= {"XCEWEB_DATA_DIR": str(self.folder / "data"), **env}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # Or each of hundreds of processes compiles the project anew.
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

    def has_tables(self):
        if not self.postgres:
            return self._sqlite_file().exists()
        with psycopg.connect(self.env["XCEWEB_DATABASE_URL"]) as connection:
            return connection.execute("SELECT to_regclass('django_migrations')").fetchone() != (None,)

    def _sqlite_file(self):
        return Path(self.env["XCEWEB_DATA_DIR"]) / "xceweb.sqlite3"

    def _copy_database(self, template):
        assert not self.has_tables(), "this installation has a database already"
        if self.postgres:
            self.administer(f"DROP DATABASE {self.database} WITH (FORCE)")
            self.administer(f"CREATE DATABASE {self.database} TEMPLATE {template.database}")
            return
        target = self._sqlite_file()
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for path in template._sqlite_file().parent.glob(f"{target.name}*"):  # The write-ahead log too.
            shutil.copy(path, target.parent)

    def install(self, *, empty=False):
        """Give it the database that `xceweb init` would make, in a moment."""
        self._copy_database(_template(self.postgres, "empty" if empty else "bundled"))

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

    def start(self, *arguments, **default_env):
        with self.log.open("a") as log:
            command = [*self.command, *map(str, arguments)]
            process = subprocess.Popen(
                command, env=default_env | self.env, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        self.processes.append(process)
        return process

    def kill(self, process):
        """kill -9, children too."""
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def serve(self, *arguments, port=None):
        """Start `xceweb serve` and return its address once it answers.

        Anyone may read a local one, unless the test sets XCEWEB_PUBLIC_READ to 0.
        """
        port = port or free_port()
        defaults = {} if self.env.get("XCEWEB_BASE_URL") else {"XCEWEB_PUBLIC_READ": "1"}
        self.server = self.start("serve", "--port", port, *arguments, **defaults)
        url = f"http://127.0.0.1:{port}"
        wait_until(lambda: self.server.poll() is not None or answers(f"{url}/healthz"), "xceweb serve")
        assert self.server.poll() is None, self.log.read_text()
        return url

    def account(self, name="editor", role="editor", password=PASSWORD):
        """Create an account and return an API token of it."""
        if not self.has_tables():
            self.install()
        return self.python(
            "from scenarios.core.models.accounts import User; from scenarios.core.accounts import create_token\n"
            f"print(create_token(User.objects.create_user({name!r}, password={password!r}, role={role!r}), 'tests'))"
        ).strip()

    def fill(self):
        """Store something of everything, and return an editor's token."""
        if self.has_tables():
            return self._store_everything()
        template = _template(self.postgres, "filled")
        self._copy_database(template)
        return template.token

    def _store_everything(self):
        token = self.account()
        sample = SAMPLE.replace("cpus: 16", "cpus: 18446744073709551615").replace("0.25", ".inf")
        (self.folder / "sample.yaml").write_text(
            sample + '  - {command: info job 7, baseline: "a\\nb\\n", masks: [x+]}\n'
        )
        self.ok("import_scenario", "sample.yaml")
        self.python("from tests.support.populate import populate; populate()")
        return token
