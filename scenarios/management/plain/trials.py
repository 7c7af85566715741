"""Building one commit in a spare work tree, and running a scenario on what comes out."""

import os
import shlex
import signal
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from scenarios.errors import InputError
from scenarios.git.bisecting import BisectTerm, check_out
from scenarios.git.program import without_redirections
from scenarios.runner.project import Project, split_words
from scenarios.runner.stage import Launch, without_secrets
from scenarios.runner.suite import SuiteScenario, declared_crashes, play_all
from scenarios.verification.results import Result, Verdict

_LAST_LINES = 15


class Trial(NamedTuple):
    """`remark` says why it is not good. Only a commit whose program ran has a `result`."""

    mark: BisectTerm
    remark: str = ""
    result: Result | None = None
    build_output: str = ""


@dataclass(frozen=True)
class Bench:
    """`tree` stands in for the checkout at `top`. `project` has the program's command and the folder it starts from."""

    top: Path
    tree: Path
    make: str
    project: Project
    entry: SuiteScenario

    def attempt(self, commit: str) -> Trial:
        check_out(self.tree, commit)
        code, output = self._build()
        if code != 0:
            return Trial(BisectTerm.SKIP, f"does not build (exit {code})", build_output=output)
        try:
            with play_all(self._launch(), [self.entry], declared_crashes([self.entry]), jobs=1) as all_played:
                result = next(all_played).result
        except InputError as error:
            return Trial(BisectTerm.SKIP, str(error))
        # A scenario is often marked known_open just because its bug is still there.
        if result.shows_a_failure or result.known_open:
            return Trial(BisectTerm.BAD, result.summary, result)
        if result.verdict is Verdict.PASSED:
            return Trial(BisectTerm.GOOD, result=result)
        return Trial(BisectTerm.SKIP, result.summary, result)

    def _twin(self, path: Path) -> Path:
        return self.tree / path.relative_to(self.top) if path.is_relative_to(self.top) else path

    def _build(self) -> tuple[int, str]:
        folder = self._twin(Path.cwd())
        folder.mkdir(parents=True, exist_ok=True)  # A build folder is in no commit.
        with tempfile.TemporaryFile() as output:
            shell = subprocess.Popen(
                ["sh", "-c", self.make],
                cwd=folder,
                env=without_redirections(without_secrets(os.environ)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                code = shell.wait()
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(shell.pid, signal.SIGKILL)  # After Ctrl-C, the compilers too.
                shell.wait()
            output.seek(0)
            return code, "\n".join(output.read().decode(errors="replace").splitlines()[-_LAST_LINES:])

    def _launch(self) -> Launch:
        """A word such as $PWD/sim must not run the checkout's own program for every commit."""
        words = []
        for word in split_words(self.project.command):
            twin = self._twin(Path(word))
            words.append(str(twin) if twin != Path(word) and twin.is_file() else word)
        return replace(self.project, folder=self._twin(self.project.folder), command=shlex.join(words)).launch()
