"""Where scenarios are played: each gets new processes in empty folders, and nothing is left behind."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from scenarios.cluster import Document
from scenarios.readers.redaction import secret_values
from scenarios.readers.transcript import Transcript
from scenarios.runner.folders import Places
from scenarios.runner.launch import Launch, inherited_variables, steps_of
from scenarios.runner.session import Session, Wrap
from scenarios.runner.strays import Orphans, adopt_orphans, end_strays
from scenarios.runner.streams import Listener
from scenarios.runner.surroundings import Surroundings


class Stage:
    """Plays scenarios, each in surroundings of its own.

    Use it as a context manager. Once `should_stop` says so, a play is given up with a `StoppedError`. `owns_process`
    says that this process starts nothing else meanwhile, so that each new child of it may be ended, and an orphan's
    crash is seen. `wrap` may put a debugger or a sandbox around each command line.
    """

    def __init__(
        self,
        launch: Launch,
        should_stop: Callable[[], bool] = lambda: False,
        *,
        owns_process: bool = False,
        wrap: Wrap | None = None,
    ) -> None:
        self.launch = launch
        self._should_stop = should_stop
        self._wrap = wrap
        self._inherited = inherited_variables(launch.pass_env)
        self._secrets = secret_values(os.environ)
        self._adopts = owns_process and adopt_orphans()

    def __enter__(self) -> "Stage":
        _keep_our_files_to_ourselves()
        self._root = tempfile.TemporaryDirectory(prefix="xceweb-run-", ignore_cleanup_errors=True)
        self._folder = Path(self._root.name).resolve()  # As a program that asks for its folder is told.
        self._places = Places(self._folder, may_be_reused=self._adopts)
        return self

    def __exit__(self, *_: object) -> None:
        if self._adopts:
            adopt_orphans(from_now_on=False)
        else:
            end_strays(str(self._folder))
        self._places.close()
        self._root.cleanup()

    def play(self, document: Document) -> Transcript:
        """Carry out the steps, and then the commands of the checks."""
        with self.session(document) as session:
            for step in steps_of(document):
                if not session.is_running:
                    break
                session.carry_out(step)
            return session.finish()

    @contextmanager
    def session(
        self, document: Document, questions: Sequence[str] = (), *, is_recorded: bool = False
    ) -> Iterator[Session]:
        """Start all that the scenario needs before its first step. Its files must have their contents.

        `questions` are prompts, such as a debugger's, that may come in place of a program's first. A session that
        `is_recorded` takes lines from a person, and keeps none that a program hides.
        """
        self.launch.check(document)
        with self._places.place() as place, ExitStack() as ports, ExitStack() as processes:
            surroundings = Surroundings(place, document, self._inherited, self._secrets, ports)
            listener = Listener(self._should_stop)
            orphans = Orphans() if self._adopts else None
            session = Session(
                self.launch, document, surroundings, listener, processes, self._wrap, orphans, is_recorded
            )
            try:
                session.begin(questions)
                yield session
            finally:
                leaders = session.leaders
                processes.close()
                if orphans:
                    orphans.end()
                elif leaders:  # Looking at every process is slow, so otherwise it waits for the stage's end.
                    end_strays(str(place), leaders)


def _keep_our_files_to_ourselves() -> None:
    """Let no program inherit a file that our own caller left open, such as the pipe of make's job server."""
    for path in Path("/dev/fd").glob("*"):
        with suppress(OSError):
            if int(path.name) > 2:
                os.set_inheritable(int(path.name), False)
