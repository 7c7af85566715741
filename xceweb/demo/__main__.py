"""Set the demo up with the same commands that a team would use, and keep it running until Ctrl-C."""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import django

from scenarios.errors import InputError, RefusedError, UserError
from scenarios.example import write_example
from scenarios.git.program import ask, ask_lines
from scenarios.management.plain.common import ending_tidily
from scenarios.runner.own_process import end_with_parent
from scenarios.runner.project import FILE_NAME
from scenarios.runner.sandbox import require_bubblewrap

_XCEWEB = (sys.executable, "-m", "xceweb")
_SECONDS_TO_START, _SECONDS_TO_END = 120, 15
# Whatever a shell or a CI job has set here is meant for another installation.
_NOT_FOR_THE_DEMO = ("XCEWEB_", "GIT", "CI_")


class Demo:
    """A demonstration of xceweb, with its server and runner. Everything that it makes lies in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.project = folder / "example"
        self.log = folder / "log"
        self.processes: list[subprocess.Popen[bytes]] = []
        for name in [name for name in os.environ if name.startswith(_NOT_FOR_THE_DEMO)]:
            del os.environ[name]
        os.environ["XCEWEB_DATA_DIR"] = str(folder / "data")
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        os.environ["DJANGO_SETTINGS_MODULE"] = "xceweb.demo.settings"

    @contextmanager
    def started(self, *arguments: str) -> Iterator["subprocess.Popen[bytes]"]:
        """Run a command of xceweb while the block lasts. It has its own session, so that it is ended in its turn."""
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [*_XCEWEB, *arguments],
                cwd=self.project,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=end_with_parent,
            )
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_END)
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def run(self, *arguments: str, codes: Sequence[int] = (0,)) -> None:
        with self.started(*arguments) as process:
            if process.wait() not in codes:
                raise self.failure(f"`xceweb {arguments[0]}` failed")

    def failure(self, what: str) -> RefusedError:
        return RefusedError("\n".join([f"{what}:", *self.log.read_text(errors="replace").splitlines()[-15:]]))

    def fill(self) -> None:
        """Write the example, send each of its tags as CI would, and prove its fixes."""
        write_example(self.project)
        self.run("init")
        self.run("import_bugs", "bugs")
        for tag in ask_lines(self.project, "tag", "--merged=main", "--sort=creatordate"):
            print(f"  building and testing {tag}", flush=True)
            ask(self.project, "checkout", "--quiet", "--detach", tag)
            self.run("ci", "--store", "--branch", "main", codes=(0, 1))  # Some tags have a bug.
        ask(self.project, "checkout", "--quiet", "main")
        print("  proving the fixes", flush=True)
        self.run("prove", "--store", codes=(0, 1))
        # Only consoles use it, so it is in no commit, which would then owe its results.
        with (self.project / FILE_NAME).open("a") as settings:
            settings.write('\n[variants.asan]\nmake = "make ASAN=1"\n')

    def wait_for(self, condition: Callable[[], bool], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            if any(process.poll() is not None for process in self.processes) or time.monotonic() > deadline:
                raise self.failure("the server or the runner has stopped")
            time.sleep(0.2)

    def serve(self, port: int, runner_options: Sequence[str]) -> None:
        """Start the server and the runner, print the link, and wait."""
        django.setup()
        from scenarios.core.models.accounts import Role, User
        from scenarios.jobs.starting import online_runners
        from xceweb.demo.urls import USERNAME, sign_in_key

        User.objects.create_user(USERNAME, role=Role.ADMIN)
        link = f"http://127.0.0.1:{port}/demo/?key={sign_in_key()}"
        with ExitStack() as held:
            self.processes.append(held.enter_context(self.started("serve", "--port", str(port))))
            self.processes.append(held.enter_context(self.started("runner", *runner_options)))
            self.wait_for(lambda: online_runners().exists() and _listens(port), _SECONDS_TO_START)
            print(f"\nThis link signs you in. Open it, and press Try it:\n\n  {link}\n", flush=True)
            print("Ctrl-C ends the demo, and removes all that it has made.", flush=True)
            self.wait_for(lambda: False, float("inf"))


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _free_port(wanted: int) -> int:
    try:
        with socket.create_server(("127.0.0.1", wanted)) as listener:
            return int(listener.getsockname()[1])
    except (OSError, OverflowError):
        raise InputError(f"port {wanted} cannot be used; choose another, or leave --port out") from None


def main() -> int:
    parser = argparse.ArgumentParser(prog="make demo ARGS=")
    parser.add_argument("--port", type=int, default=0, help="the port to listen on; a free one if unset")
    parser.add_argument("--no-sandbox", action="store_true", help="run the example's simulator without bubblewrap")
    options = parser.parse_args()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job would ignore it.
    try:
        if missing := [name for name in ("git", "make", "cc") if not shutil.which(name)]:
            raise InputError(f"the demo builds a small C program, and needs {' and '.join(missing)} on PATH")
        if not options.no_sandbox:
            require_bubblewrap()
        _free_port(options.port)
        with ending_tidily(), tempfile.TemporaryDirectory(prefix="xceweb-demo-") as folder:
            print("Setting up the example:", flush=True)
            demo = Demo(Path(folder).resolve())
            demo.fill()
            demo.serve(_free_port(options.port), ["--no-sandbox"] if options.no_sandbox else [])
    except UserError as error:
        print(f"xceweb: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nThe demo has ended.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
