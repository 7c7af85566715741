"""Real programs to drive, and a project's folder from which to drive them."""

import atexit
import io
import json
import shutil
import subprocess
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest

from xceweb import cli


def installed(name):
    path = shutil.which(name)
    if path is None:
        pytest.skip(f"{name} is not on PATH")
    return path


def repl(sanitizers=""):
    return compiled("repl", sanitizers)


@cache
def compiled(name, sanitizers=""):
    """The path of one of this folder's C files as a program, which is built once in a session."""
    folder = tempfile.mkdtemp(prefix="xceweb-repl-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    program = f"{folder}/{name}"
    # ThreadSanitizer cannot place a movable program under every kernel's address randomisation.
    flags = [f"-fsanitize={sanitizers}", "-no-pie"] if sanitizers else []
    source = Path(__file__).with_name(f"{name}.c")
    subprocess.run([installed("cc"), "-g", "-pthread", *flags, source, "-o", program], check=True)
    return program


def signers(path):
    """The processes that signed the file at the REPL's `sign`, `fork`, `daemon` or `hide`."""
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


class Checkout:
    """The current folder, with a xceweb.toml that names the REPL. Commands run in this process."""

    format = 2

    def __init__(self, folder):
        self.folder = folder
        self.configure()

    def configure(self, **keys):
        keys = {"exec": repl(), "scenarios": "scenarios"} | keys
        self.write("xceweb.toml", "".join(f"{key} = {as_toml(value)}\n" for key, value in keys.items()))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
        return path

    def scenario(self, slug, *steps, **keys):
        return self.write(
            f"scenarios/{slug}.yaml", json.dumps({"format": self.format, "slug": slug, "steps": steps, **keys})
        )

    @staticmethod
    def xceweb(*arguments, stdin=b""):
        """The result has `code`, `out` and `err`."""
        out, err = io.StringIO(), io.StringIO()
        with (
            redirect_stdout(out),
            redirect_stderr(err),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
            pytest.raises(SystemExit) as leaving,
        ):
            cli._run(list(map(str, arguments)))
        return SimpleNamespace(code=leaving.value.code, out=out.getvalue(), err=err.getvalue())

    def run(self, *arguments):
        return self.xceweb("run", *arguments)

    def results(self, *arguments):
        """What --json says of each scenario, by slug."""
        ran = self.run("--json", *arguments)
        assert ran.code in (0, 1), ran.err
        return {each["slug"]: each for each in json.loads(ran.out)["scenarios"]}
