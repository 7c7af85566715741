"""The builds that a runner keeps, and the bench that runs their programs in a sandbox."""

import fcntl
import hashlib
import os
import shutil
import uuid
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from scenarios.errors import RefusedError
from scenarios.git.program import GitError, ask
from scenarios.git.provenance import SHORT_ID
from scenarios.proving.bench import Bench, Hooks
from scenarios.readers.transcript import Channel, Exchange, Transcript
from scenarios.readers.unit_cases import Case
from scenarios.runner import confined
from scenarios.runner.project import Project
from scenarios.runner.sandbox import Limits, Sandbox
from scenarios.runner.suite import Played, SuiteScenario
from scenarios.verification.judge import judge_transcript
from scenarios.verification.kinds.health import KnownCrashes

KEPT_BUILDS = 8


@dataclass(frozen=True)
class Workshop:
    """The runner's clone at `top`, its xceweb.toml, and the folder for its builds."""

    top: Path
    project_file: Path
    cache: Path
    is_sandboxed: bool

    def bench(self, tree: Path, project: Project, hooks: Hooks) -> "SandboxedBench":
        sandbox = None
        if self.is_sandboxed:
            hidden = (Path.home().resolve(), self.top, self.cache)
            sandbox = Sandbox((tree, *project.sandbox_paths), (), hidden, Limits(memory_mb=project.sandbox_memory))
        return SandboxedBench(self.top, tree, project, hooks, sandbox=sandbox)


@dataclass(frozen=True)
class SandboxedBench(Bench):
    """A bench on which whatever has been built runs in the `sandbox`. Only `make` runs outside it."""

    sandbox: Sandbox | None = None

    def play(self, entry: SuiteScenario, *, retry: bool = True) -> Transcript:
        self.hooks.on_step(f"Playing {entry.document.slug}")
        transcript = confined.play(self.sandbox, self.launch(), entry.loaded(), retry=retry)
        return replace(
            transcript,
            start=self.with_short_paths(transcript.start),
            typed=tuple(map(self.with_short_paths, transcript.typed)),
            farewell=transcript.farewell and self.with_short_paths(transcript.farewell),
        )

    def with_short_paths(self, exchange: Exchange) -> Exchange:
        """Return the exchange with the frames of its crash reports as they lie in the repository."""
        asides = [
            aside._replace(lines=tuple(line.replace(f"{self.tree}/", "") for line in aside.lines))
            if aside.channel is Channel.REPORT
            else aside
            for aside in exchange.asides
        ]
        return replace(exchange, asides=tuple(asides))

    def plays(self, entry: SuiteScenario, crashes: KnownCrashes, times: int = 1) -> Generator[Played, None, None]:
        document = entry.loaded()
        for _ in range(times):
            transcript = self.play(entry, retry=False)
            result = judge_transcript(document, transcript, self.project.rules, crashes)
            yield Played(entry.path, document, transcript, result)

    def run_tests(self) -> list[Case]:
        """Run the unit tests, which may write into the tree. Only a tree that is thrown away is used for that."""
        sandbox = self.sandbox and replace(self.sandbox, writable=(self.tree,))
        if sandbox and os.geteuid() == 0:
            _open_to_all(self.tree)  # Root's sandbox runs as nobody.
        return Bench.run_tests(replace(self, hooks=replace(self.hooks, shell=partial(confined.run_shell, sandbox))))


def _open_to_all(tree: Path) -> None:
    for path in (tree, *tree.rglob("*")):
        if not path.is_symlink():
            path.chmod(path.stat().st_mode | 0o666)


@contextmanager
def kept_build(shop: Workshop, project: Project, commit: str, hooks: Hooks) -> Iterator[SandboxedBench]:
    """Yield a bench with the commit built, which it may be from an earlier job. Nothing removes it meanwhile."""
    recipe = hashlib.sha256(repr((project.variant, project.make, str(project.folder))).encode()).hexdigest()[:12]
    place = shop.cache / "builds" / f"{commit}-{recipe}"
    with locked(place.with_suffix(".in-use"), fcntl.LOCK_SH):
        with locked(place.with_suffix(".building")):
            built = place / "built"
            if not built.exists():
                _build(shop, project, commit, hooks, place)
            os.utime(place)
        _forget_old_builds(shop)
        yield shop.bench(built.resolve(), project, hooks)


def _build(shop: Workshop, project: Project, commit: str, hooks: Hooks, place: Path) -> None:
    _remove(shop, place)
    # Each try has its own folder, since the compiler of a runner that was killed may still be writing to the last.
    tree = place / uuid.uuid4().hex[:8]
    place.mkdir(exist_ok=True)
    with locked(shop.cache / "git"):
        ask(shop.top, "worktree", "add", "--detach", "--no-checkout", str(tree), commit)
    outcome = shop.bench(tree, project, hooks).build(commit)
    if not outcome.succeeded:
        _remove(shop, place)
        raise RefusedError(f"{commit[:SHORT_ID]} does not build ({outcome.ending})")
    (place / "built").symlink_to(tree.name)


def _forget_old_builds(shop: Workshop) -> None:
    last_used = {}
    for place in (shop.cache / "builds").iterdir():
        with suppress(FileNotFoundError):
            if place.is_dir():
                last_used[place] = place.stat().st_mtime
    for place in sorted(last_used, key=last_used.__getitem__)[:-KEPT_BUILDS]:
        with suppress(BlockingIOError), locked(place.with_suffix(".in-use"), fcntl.LOCK_EX | fcntl.LOCK_NB):
            _remove(shop, place)


def _remove(shop: Workshop, place: Path) -> None:
    (place / "built").unlink(missing_ok=True)
    for tree in place.glob("*"):
        with suppress(GitError):
            ask(shop.top, "worktree", "remove", "--force", "--force", str(tree))
    shutil.rmtree(place, ignore_errors=True)


@contextmanager
def locked(path: Path, how: int = fcntl.LOCK_EX) -> Iterator[None]:
    """Hold a lock on a file, which a process that is killed gives up."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        fcntl.flock(file, how)
        yield
