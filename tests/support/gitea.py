"""A real Gitea on loopback, for tests and benchmarks.

with running_gitea() as server:
    repository = server.new_repository()
    number = repository.open_issue("A title")
"""

import base64
import itertools
import os
import pwd
import secrets
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from configparser import ConfigParser
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from tests.support.site import wait_until

ADMIN = "gitea-admin"
PASSWORD = "only-for-loopback-tests"


def find_gitea():
    """The binary that GITEA_BIN names, or `gitea` on PATH, or None."""
    return shutil.which(os.environ.get("GITEA_BIN") or "gitea")


@contextmanager
def running_gitea(subpath=""):
    # Not pytest's tmp_path: under root, Gitea runs as `nobody`, who may not enter that.
    with tempfile.TemporaryDirectory(prefix="xceweb-gitea-") as directory:
        server = GiteaServer(Path(directory), subpath)
        try:
            server.start()
            yield server
        finally:
            server.stop()


class GiteaServer:
    def __init__(self, directory, subpath=""):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.directory = directory
        self.url = f"http://127.0.0.1:{self.port}{subpath}"
        self.process = None
        self._serial = itertools.count(1)
        self._account = pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("nobody")
        self._configure(subpath)
        self._run("migrate")
        self._run(
            *("admin", "user", "create", "--admin", "--must-change-password=false"),
            *("--username", ADMIN, "--password", PASSWORD, "--email", f"{ADMIN}@example.invalid"),
        )
        self.http = httpx.Client(base_url=f"{self.url}/api/v1", trust_env=False, timeout=60)
        self.token = None

    def _configure(self, subpath):
        config = ConfigParser(interpolation=None)
        config.optionxform = str
        config.read_dict(
            {
                "server": {
                    "HTTP_ADDR": "127.0.0.1",
                    "HTTP_PORT": self.port,
                    "ROOT_URL": f"{self.url}/",
                    "LOCAL_ROOT_URL": f"{self.url}/",
                    "USE_SUB_URL_PATH": bool(subpath),
                    "DISABLE_SSH": True,
                    "OFFLINE_MODE": True,
                },
                "database": {"DB_TYPE": "sqlite3", "PATH": self.database, "SQLITE_JOURNAL_MODE": "WAL"},
                "security": {"INSTALL_LOCK": True, "PASSWORD_HASH_ALGO": "pbkdf2_v1"},
                "picture": {"DISABLE_GRAVATAR": True, "ENABLE_FEDERATED_AVATAR": False},
                "cron.update_checker": {"ENABLED": False},
                "webhook": {"ALLOWED_HOST_LIST": "loopback"},
                "log": {"LEVEL": "Warn"},
            }
        )
        with (self.directory / "app.ini").open("w") as file:
            file.write(f"RUN_USER = {self._account.pw_name}\n")
            config.write(file)
        for path in (self.directory, self.directory / "app.ini"):
            os.chown(path, self._account.pw_uid, -1)

    @property
    def database(self):
        return self.directory / "gitea.db"

    def _spawn(self, *arguments):
        account, config = self._account, ("--config", self.directory / "app.ini")
        identity = {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        with (self.directory / "output.log").open("ab") as log:
            return subprocess.Popen(
                [find_gitea(), "--work-path", self.directory, *config, *arguments],
                cwd=self.directory,
                env={"HOME": self.directory, "USER": account.pw_name, "PATH": os.environ["PATH"]},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **({} if os.geteuid() else identity),
            )

    def _run(self, *arguments):
        if self._spawn(*arguments).wait():
            raise self._failure()

    def _failure(self):
        return RuntimeError(f"Gitea did not start:\n{(self.directory / 'output.log').read_text()[-3000:]}")

    def start(self):
        """Start, or start again on the same port with the same data."""
        self.process = self._spawn("web")
        deadline = time.monotonic() + 120
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise self._failure()
            time.sleep(0.05)
        self.token = self.token or self.new_token(ADMIN, "all")

    def _answers(self):
        try:
            return self.http.get("/version").is_success
        except httpx.TransportError:
            return False

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @property
    def admin(self):
        return {"Authorization": f"token {self.token}"}

    def api(self, method, path, **options):
        """Call the API as the admin, and give the decoded answer."""
        answer = self.http.request(method, path, headers=self.admin, **options)
        assert answer.is_success, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.content else None

    def unique(self, stem):
        return f"{stem}-{next(self._serial)}"

    def new_user(self, role):
        name = self.unique(role)
        account = {"username": name, "email": f"{name}@example.invalid", "password": PASSWORD}
        self.api("POST", "/admin/users", json={**account, "must_change_password": False})
        return name

    def new_token(self, user, *scopes):
        token = {"name": secrets.token_hex(8), "scopes": scopes}
        return self.api("POST", f"/users/{user}/tokens", json=token, auth=(user, PASSWORD))["sha1"]

    def revoke_tokens(self, user):
        for token in self.api("GET", f"/users/{user}/tokens", auth=(user, PASSWORD)):
            self.api("DELETE", f"/users/{user}/tokens/{token['id']}", auth=(user, PASSWORD))

    def new_repository(self, name=None, **options):
        wanted = {"name": name or self.unique("scheduler"), "private": True, **options}
        return Repository(self, self.api("POST", "/user/repos", json=wanted))

    @contextmanager
    def sql(self):
        with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
            yield connection


class Repository:
    """A repository as its admin sees it: what a person does in Gitea, and what they find there."""

    def __init__(self, server, described):
        self.server = server
        self.id = described["id"]
        self.owner_id = described["owner"]["id"]
        self.full_name = described["full_name"]

    def api(self, method, path="", **options):
        return self.server.api(method, f"/repos/{self.full_name}{path}", **options)

    def edit(self, **changes):
        self.full_name = self.api("PATCH", json=changes)["full_name"]

    def grant(self, user, permission):
        self.api("PUT", f"/collaborators/{user}", json={"permission": permission})

    def open_issue(self, title="An issue", **fields):
        return self.api("POST", "/issues", json={"title": title, **fields})["number"]

    def issue(self, number):
        return self.api("GET", f"/issues/{number}")

    def issues(self):
        """The newest 50."""
        return self.api("GET", "/issues", params={"state": "all", "type": "issues", "limit": 50})

    def set_state(self, number, state):
        self.api("PATCH", f"/issues/{number}", json={"state": state})

    def new_label(self, name):
        return self.api("POST", "/labels", json={"name": name, "color": "#808080"})["id"]

    def add_label(self, number, name):
        self.api("POST", f"/issues/{number}/labels", json={"labels": [self.new_label(name)]})

    def labels(self, number):
        return sorted(label["name"] for label in self.issue(number)["labels"])

    def comments(self, number):
        return [comment["body"] for comment in self.api("GET", f"/issues/{number}/comments")]

    def comment(self, number, body):
        return self.api("POST", f"/issues/{number}/comments", json={"body": body})["id"]

    def insert_comments(self, number, bodies):
        """By SQL, for speed. They date from a day ago."""
        issue, written = self.issue(number)["id"], int(time.time()) - 86400
        with self.server.sql() as sql:
            sql.executemany(
                "INSERT INTO comment (type, poster_id, issue_id, content, created_unix, updated_unix)"
                " VALUES (0, ?, ?, ?, ?, ?)",
                [[self.owner_id, issue, body, written, written] for body in bodies],
            )

    def assign(self, number, *logins):
        self.api("PATCH", f"/issues/{number}", json={"assignees": logins})

    def assignees(self, number):
        return sorted(user["login"] for user in self.issue(number)["assignees"] or ())

    @property
    def git_url(self):
        """With the admin's token in it."""
        return f"{self.server.url}/{self.full_name}.git".replace("://", f"://{ADMIN}:{self.server.token}@")

    def wait_for_first_push(self):
        """For a moment after git has finished, Gitea still answers as an empty repository does."""
        wait_until(lambda: not self.api("GET")["empty"], "Gitea to notice the first push", 30)

    def file(self, path, branch="main"):
        """Its bytes, or None."""
        address = f"/repos/{self.full_name}/raw/{path}"
        answer = self.server.http.get(address, params={"ref": branch}, headers=self.server.admin)
        return answer.content if answer.is_success else None

    def commit_files(self, texts, branch="main"):
        """Write each text to its path, in one commit."""
        files = [
            {"operation": "upload", "path": path, "content": base64.b64encode(text.encode()).decode()}
            for path, text in texts.items()
        ]
        self.api("POST", "/contents", json={"branch": branch, "files": files})
        self.wait_for_first_push()

    def open_pull(self, head, base="main"):
        self.wait_for_first_push()
        return self.api("POST", "/pulls", json={"title": f"Merge {head}", "head": head, "base": base})["number"]

    def statuses(self, commit):
        """All that were ever set, oldest first."""
        return sorted(self.api("GET", f"/commits/{commit}/statuses"), key=lambda status: status["id"])

    def merge(self, number, how):
        """Gives Gitea's objection, or "". It takes a moment after each push to find that there is no conflict."""
        deadline = time.monotonic() + 60
        while True:
            path = f"/repos/{self.full_name}/pulls/{number}/merge"
            answer = self.server.http.post(path, headers=self.server.admin, json={"Do": how})
            objection = "" if answer.is_success else answer.json()["message"]
            if "try again later" not in objection or time.monotonic() > deadline:
                return objection
            time.sleep(0.2)

    def insert_issues(self, issues):
        """Add open issues, each (title, body) or (title, body, label id), by SQL: the API makes ten a second.

        They date from a day ago. Gitea's search index does not hear of them.
        """
        written = int(time.time()) - 86400
        with self.server.sql() as sql:
            highest = 'SELECT COALESCE(MAX("index"), 0) FROM issue WHERE repo_id = ?'
            first = number = sql.execute(highest, [self.id]).fetchone()[0]
            for number, (title, body, *labels) in enumerate(issues, first + 1):
                row = sql.execute(
                    'INSERT INTO issue (repo_id, "index", poster_id, name, content, is_closed, is_pull,'
                    " milestone_id, num_comments, created_unix, updated_unix)"
                    " VALUES (?, ?, ?, ?, ?, 0, 0, 0, 0, ?, ?)",
                    [self.id, number, self.owner_id, title, body, written, written],
                ).lastrowid
                for label in labels:
                    sql.execute("INSERT INTO issue_label (issue_id, label_id) VALUES (?, ?)", [row, label])
            sql.execute("REPLACE INTO issue_index (group_id, max_index) VALUES (?, ?)", [self.id, number])
            added = [number - first, self.id]
            sql.execute("UPDATE repository SET num_issues = num_issues + ? WHERE id = ?", added)
