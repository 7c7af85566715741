"""The work of `xceweb ci` on each variant: building it, running its scenarios and unit tests, and sending that."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from scenarios.client.server import Server
from scenarios.client.unit_tests import summary_of
from scenarios.errors import InputError
from scenarios.git.provenance import Provenance
from scenarios.management.plain.committed import Committed
from scenarios.management.plain.common import of_shard
from scenarios.management.plain.console import Console
from scenarios.management.plain.database import Database
from scenarios.management.plain.import_tests import list_failures
from scenarios.management.plain.keeping import Keeping, keep_tests
from scenarios.management.plain.run_report import Finished, RunReport
from scenarios.proving.bench import Bench, Hooks
from scenarios.readers.unit_cases import State
from scenarios.runner.project import Project
from scenarios.runner.suite import SuiteScenario, check_programs, declared_crashes, play_all
from scenarios.runner.unit_results import TEST_COMMAND
from scenarios.runner.variants import DEFAULT_VARIANT

_LAST_LINES = 40


@dataclass
class Job:
    """One call of `xceweb ci`.

    Without a `keeper` it only prints. It has `succeeded` while nothing that it ran has failed.
    """

    console: Console
    keeper: Database | Server | None
    provenance: Provenance
    committed: Committed
    entries: Sequence[SuiteScenario]
    shard: int
    shards: int
    succeeded: bool = True
    _keepings: list[Keeping] = field(default_factory=list)

    @property
    def kept_everything(self) -> bool:
        return all(keeping.kept_everything for keeping in self._keepings)

    @property
    def is_trial(self) -> bool:
        return any(keeping.is_trial for keeping in self._keepings)

    def run_build(self, top: Path, tree: Path, variants: Sequence[Project]) -> None:
        """Build in `tree`, and run those variants that are built in this way."""
        failure = self._build(Bench(top, tree, variants[0]))
        for variant in variants:
            bench, keeping = Bench(top, tree, variant), self._keeping_for(variant)
            if failure:
                self._fail(failure, keeping)
                continue
            self._run_scenarios(bench, keeping)
            if variant.tests and self.shard == 1:
                self._run_tests(bench, keeping)

    def tell_sources_again(self) -> None:
        """Send the last unit tests' results again, with digests for today's guards. They are stored only once."""
        sent = [keeping.sent_tests for keeping in self._keepings if keeping.sent_tests]
        if self.keeper and sent:
            keep_tests(self.keeper, sent[-1], self.committed)

    def say_how_it_went(self) -> None:
        self.console.say()
        for line in dict.fromkeys(line for keeping in self._keepings for line in keeping.remarks()):
            self.console.warn(line)

    def _keeping_for(self, variant: Project) -> Keeping | None:
        if self.keeper is None:
            return None
        provenance = replace(self.provenance, variant=variant.variant)
        self._keepings.append(Keeping(self.keeper, self.console, variant.rules, provenance, self.committed))
        return self._keepings[-1]

    def _heading(self, variant: Project, what: str) -> None:
        self.console.say((f"== {variant.variant or DEFAULT_VARIANT}: {what}", "bold"))
        self.console.out.flush()

    @contextmanager
    def _followed(self, bench: Bench, what: str) -> Iterator[Bench]:
        """Yield a bench whose output goes into the log as it comes, or beside a spinner where a person is watching."""

        def log(line: str) -> None:
            self.console.say(line)
            self.console.out.flush()

        self._heading(bench.project, what)
        with self.console.status("") as show:
            yield replace(bench, hooks=Hooks(on_line=show if self.console.is_watched else log))

    def _build(self, bench: Bench) -> str:
        """Return the end of the build's output if it fails."""
        if not bench.project.make:
            return ""
        with self._followed(bench, bench.project.make) as followed:
            outcome = followed.make()
        if outcome.succeeded:
            return ""
        if self.console.is_watched:
            self.console.warn(outcome.tail(_LAST_LINES))
        ending = f"The build failed ({outcome.ending}): {bench.project.make}"
        self.console.say((ending, "bold red"))
        return f"{outcome.tail(_LAST_LINES)}\n{ending}".strip()

    def _fail(self, failure: str, keeping: Keeping | None) -> None:
        self.succeeded = False
        if keeping:
            keeping.send_build_failure(failure)

    def _run_scenarios(self, bench: Bench, keeping: Keeping | None) -> None:
        entries = [entry for entry in self.entries if entry.document.runs_in(bench.project.variant)]
        # A kept run is judged by the crash signatures that are known by then, so those go first.
        own = sorted(of_shard(entries, self.shard, self.shards), key=lambda entry: not entry.document.crashes)
        report = RunReport(self.console, self.provenance.build_name, expect_fail=False, as_json=False, junit=None)
        if entries:
            self._heading(bench.project, "scenarios")
            try:
                self._play(bench, own, report, keeping)
            except InputError as error:
                self.console.say((f"The scenarios cannot run: {error}", "bold red"))
                self._fail(f"The scenarios cannot run: {error}", keeping)
                return
        for done in keeping.finish(entries, self.shard, self.shards) if keeping else ():
            report.add(done)
        if entries:
            report.close(keeping.build_url if keeping else "")
        self.succeeded &= report.succeeded

    def _play(self, bench: Bench, own: Sequence[SuiteScenario], report: RunReport, keeping: Keeping | None) -> None:
        launch = bench.launch()
        check_programs(launch, own)
        with (
            play_all(launch, own, declared_crashes(self.entries), os.cpu_count() or 1) as all_played,
            self.console.progress(len(own), "Running") as advance,
        ):
            for played in all_played:
                finished = Finished.of(played)
                report.show(finished)
                for done in keeping.add(played, finished) if keeping else [finished]:
                    report.add(done)
                advance()

    def _run_tests(self, bench: Bench, keeping: Keeping | None) -> None:
        assert bench.project.tests
        with self._followed(bench, bench.project.tests.command) as followed:
            cases = followed.run_tests()
        trouble = next((case.text for case in cases if (case.group, case.name) == ("", TEST_COMMAND)), "")
        if trouble:
            self.console.say((trouble.partition("\n")[0], "bold red"))
        if trouble and len(cases) == 1:
            self._fail(trouble, keeping)
            return
        list_failures(cases, self.console)
        self.console.say((summary_of(Counter(case.state.value for case in cases if not case.is_explained)), "bold"))
        self.succeeded &= not any(case.state.is_failure or case.state is State.FLAKY for case in cases)
        if keeping:
            keeping.send_tests(cases, ", ".join(Path(pattern).name for pattern in bench.project.tests.results))
