"""A work tree in which one commit after another is built and run, by today's xceweb.toml."""

import shlex
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from scenarios.errors import InputError
from scenarios.git.program import GitError
from scenarios.git.provenance import SHORT_ID
from scenarios.git.submodules import check_out_submodules
from scenarios.git.work_trees import check_out, spare_work_tree, take_files
from scenarios.readers.unit_cases import Case
from scenarios.runner.building import OnLine, Outcome, Shell, make, run_shell
from scenarios.runner.launch import Launch
from scenarios.runner.programs import split_words
from scenarios.runner.project import Project
from scenarios.runner.suite import Played, SuiteScenario, play_all
from scenarios.runner.unit_results import run_unit_tests
from scenarios.verification.kinds.health import KnownCrashes


@dataclass(frozen=True)
class Hooks:
    """How a caller follows the work, and confines it. An exception from a hook ends the work tidily.

    `on_step` hears what starts next, and `on_line` each line of a build or of the unit tests. `shell` runs those two.
    The programs that were built start only through `Bench.plays` and `Bench.run_tests`, which a subclass may replace.
    """

    on_step: Callable[[str], None] = lambda step: None
    on_line: OnLine | None = None
    shell: Shell = run_shell


@dataclass(frozen=True)
class Bench:
    """Builds commits and runs their guards in a temporary work tree.

    `tree` stands in for the checkout at `top`, in which `project` lies. Commands start at the project's folder, unless
    `make_in` or `exec_in` names another one of the checkout.
    """

    top: Path
    tree: Path
    project: Project
    hooks: Hooks = field(default_factory=Hooks)
    make_in: Path | None = None
    exec_in: Path | None = None

    def build(self, commit: str, files_from: str = "", files: Sequence[str] = ()) -> Outcome:
        """Check out a commit, with some `files` as another commit has them, and build it from nothing."""
        self.hooks.on_step(f"Building {commit[:SHORT_ID]}")
        check_out(self.tree, commit)
        if files:
            take_files(self.tree, files_from, files)
        check_out_submodules(self.top, self.tree)
        return self.make()

    def for_variants(self, variants: Sequence[Project]) -> list["Bench"]:
        """Return a bench for each variant. They share the tree, and so are used one at a time."""
        return [replace(self, project=variant) for variant in variants]

    def make(self) -> Outcome:
        """Build whatever the tree holds."""
        project = self._project_in(self.make_in)
        project.folder.mkdir(parents=True, exist_ok=True)  # A build folder is in no commit.
        return make(project, self.hooks.on_line, self.hooks.shell)

    def launch(self) -> Launch:
        """Say how to start the tree's program. Raises InputError if the build did not make it."""
        project = self._project_in(self.exec_in)
        if project.command:
            project = replace(project, command=self._in_tree(project.command))
        programs = {name: replace(each, command=self._in_tree(each.command)) for name, each in project.programs.items()}
        return replace(project, programs=programs).launch()

    def plays(self, entry: SuiteScenario, crashes: KnownCrashes, times: int = 1) -> Generator[Played, None, None]:
        """Play a scenario on the tree's program, one time after another."""
        self.hooks.on_step(f"Playing {entry.document.slug}")
        with play_all(self.launch(), [entry] * times, crashes, jobs=1, retry=False) as all_played:
            yield from all_played

    def run_tests(self) -> list[Case]:
        """Run the tree's unit tests once."""
        self.hooks.on_step("Running the unit tests")
        run = run_unit_tests(self._project_in(None), self.hooks.on_line, self.hooks.shell)
        for report in run.reports:
            if report.resolve().is_relative_to(self.tree) and self.tree != self.top:
                report.unlink()  # cmocka does not write over one that is there.
        return run.cases

    def _project_in(self, folder: Path | None) -> Project:
        return replace(self.project, folder=self._twin(folder or self.project.folder))

    def _twin(self, path: Path) -> Path:
        return self.tree / path.relative_to(self.top) if path.is_relative_to(self.top) else path

    def _in_tree(self, command: str) -> str:
        """Turn full paths into the checkout to the tree, so that $PWD/sim is each commit's own program."""
        words = []
        for word in split_words(command):
            twin = self._twin(Path(word))
            words.append(str(twin) if twin != Path(word) and twin.is_file() else word)
        return shlex.join(words)


@contextmanager
def open_bench(top: Path, project: Project, hooks: Hooks | None = None) -> Iterator[Bench]:
    """Yield a bench in a temporary work tree. Whatever git refuses in the block becomes an InputError."""
    try:
        with spare_work_tree(top) as tree:
            yield Bench(top, tree, project, hooks or Hooks())
    except GitError as error:
        raise InputError(f"git cannot check out other commits here: {error}") from None
