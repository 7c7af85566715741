"""The runner's side of a player: starting one in a sandbox, and asking it to play, converse or run the unit tests."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

import scenarios
from scenarios.cluster import Document
from scenarios.errors import InputError
from scenarios.readers.transcript import Transcript
from scenarios.runner.building import OnLine, Outcome
from scenarios.runner.launch import Launch
from scenarios.runner.player import Answer, Play, RunShell
from scenarios.runner.project import Project
from scenarios.runner.sandbox import Confined, Sandbox
from scenarios.text import MAX_FILE_BYTES, printable

_LONGEST_ANSWER = 2 * MAX_FILE_BYTES
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_PACKAGE = Path(scenarios.__file__).resolve().parent


class Player:
    """A player's process, as `start_player` gives it."""

    def __init__(self, process: "subprocess.Popen[bytes]", confined: Confined | None) -> None:
        assert process.stdin and process.stdout
        self._requests, self._answers, self._confined = process.stdin, process.stdout, confined

    def fileno(self) -> int:
        """Return the descriptor of the player's answers.

        Between requests, this becomes readable only if the player has ended.
        """
        return self._answers.fileno()

    def send(self, request: object) -> None:
        with suppress(BrokenPipeError):  # `receive` says why.
            pickle.dump(request, self._requests)
            self._requests.flush()

    def receive(self) -> Answer:
        """Return the next answer. Raises InputError if the programs could not start, or had to be stopped."""
        said = "it gave no reason"
        while line := self._answers.readline(_LONGEST_ANSWER):
            try:
                answer = Answer.model_validate_json(line)
            except ValidationError:  # From bubblewrap, or from Python.
                said = printable(line[:300].decode(errors="replace").strip())
                continue
            if answer.error is not None:
                raise InputError(answer.error)
            return answer
        if self._confined and self._confined.breach:
            raise InputError(f"the program was stopped, since {self._confined.breach}")
        raise InputError(f"the sandbox ended: {said}")

    def hang_up(self) -> None:
        for pipe in (self._requests, self._answers):
            with suppress(BrokenPipeError):
                pipe.close()


@contextmanager
def start_player(sandbox: Sandbox | None) -> Iterator[Player]:
    """Yield a player in the sandbox, or with None, outside any. Leaving the block ends all that it has started."""
    python = Path(sys.executable).resolve()
    libraries = [Path(each).resolve() for each in sys.path if Path(each).name in ("site-packages", "dist-packages")]
    words = [str(python), "-S", "-P", "-c", "from scenarios.runner.player import main; main()"]
    environment = {"PYTHONPATH": os.pathsep.join(map(str, [_PACKAGE.parent, *libraries])), "LANG": "C.UTF-8"}
    with ExitStack() as stack:
        if sandbox:
            programs = [str(folder / "bin") for folder in sandbox.readable if (folder / "bin").is_dir()]
            environment |= {"PATH": os.pathsep.join([*programs, *_SYSTEM_PATH]), "HOME": "/tmp/home"}
            # Only Python's own folders, since it may be installed right in a home.
            ours = (python, Path(sys.base_prefix).resolve() / sys.platlibdir, *libraries, _PACKAGE)
            sandbox = replace(sandbox, readable=(*sandbox.readable, *ours))
            limits = (sandbox.limits.tasks, sandbox.limits.memory_mb)
            confined = Confined(sandbox, [*words, *map(str, limits)], environment)
            player = Player(confined.process, confined)
            stack.callback(confined.close)
        else:
            home = stack.enter_context(tempfile.TemporaryDirectory(prefix="xceweb-home-", ignore_cleanup_errors=True))
            environment |= {"PATH": os.environ.get("PATH", os.defpath), "HOME": home}
            process = subprocess.Popen(
                words,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            player = Player(process, None)
            stack.callback(process.wait)
        stack.callback(player.hang_up)
        yield player


def play(sandbox: Sandbox | None, launch: Launch, document: Document, *, retry: bool) -> Transcript:
    """Play a scenario as `xceweb run` would."""
    with start_player(sandbox) as player:
        player.send(Play(launch, document, retry))
        transcript = player.receive().transcript
    if transcript is None:
        raise InputError("the sandbox gave no transcript")
    return transcript


def run_shell(sandbox: Sandbox | None, command: str, project: Project, on_line: OnLine | None = None) -> Outcome:
    """Run a command as `building.run_shell` does."""
    with start_player(sandbox) as player:
        player.send(RunShell(command, project))
        while (answer := player.receive()).outcome is None:
            if on_line:
                on_line(answer.line or "")
        return answer.outcome
