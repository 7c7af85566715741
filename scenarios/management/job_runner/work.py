"""Doing one job, in a process of its own. It talks only to the runner's main process."""

import os
import signal
from contextlib import ExitStack, suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from scenarios.client.jobs import Assignment, JobBuild, JobKind, JobPlay, JobReport, JobState
from scenarios.cluster import Document
from scenarios.errors import InputError, UserError
from scenarios.git.bisecting import subject_of
from scenarios.git.origin import read_commits
from scenarios.git.program import GitError
from scenarios.git.provenance import SHORT_ID, Provenance
from scenarios.git.requested import Source, read_ref
from scenarios.git.work_trees import spare_work_tree
from scenarios.management.job_runner.builds import SandboxedBench, Workshop, kept_build, locked
from scenarios.management.job_runner.conversation import converse
from scenarios.management.plain.common import ending_tidily
from scenarios.proving.bench import Hooks
from scenarios.proving.bisection import Attempt, bisect
from scenarios.proving.bugs import FixedBug
from scenarios.proving.fixes import find_fixes
from scenarios.proving.proofs import Fix
from scenarios.proving.prover import prove
from scenarios.runner.launch import Kind
from scenarios.runner.own_process import end_with_parent
from scenarios.runner.project import Project, read_project
from scenarios.runner.suite import SuiteScenario
from scenarios.text import printable


def work(shop: Workshop, assignment: Assignment, pipe: Connection, runner_pid: int) -> None:
    """Do the job and report its end. SIGTERM, which also comes when the runner dies, ends it tidily."""
    os.setsid()
    os.umask(0o022)  # The sandbox of a runner that is root reads the build as nobody.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with ending_tidily(), suppress(BrokenPipeError, EOFError):
        end_with_parent()
        if os.getppid() != runner_pid:
            return
        try:
            ending = Work(shop, assignment, pipe).do()
        except UserError as error:
            ending = JobReport(state=JobState.FAILED, note=error.sentence)
        except (GitError, OSError) as error:
            ending = JobReport(state=JobState.FAILED, note=f"The runner could not do it: {error}")
        pipe.send(ending)


class Work:
    def __init__(self, shop: Workshop, assignment: Assignment, pipe: Connection) -> None:
        self.shop = shop
        self.assignment = assignment
        self.pipe = pipe
        self.project = read_project(shop.project_file)
        self.source = Source(shop.top)
        self.documents = [each.unpacked() for each in assignment.scenarios]
        self.hooks = Hooks(on_step=self._tell_step, on_line=self._log)

    def do(self) -> JobReport:
        with locked(self.shop.cache / "git"):
            self.source.fetch()
        by_kind = {
            JobKind.RUN: self._run,
            JobKind.PROVE: self._prove,
            JobKind.BISECT: self._bisect,
            JobKind.CONSOLE: self._console,
        }
        return by_kind[self.assignment.kind]()

    def _tell_step(self, step: str) -> None:
        state = JobState.BUILDING if step.startswith("Building") else JobState.RUNNING
        self.pipe.send(JobReport(state=state, note=step, log=f"» {step}\n"))

    def _log(self, line: str) -> None:
        self.pipe.send(printable(line, keep="\t") + "\n")

    def _build_of(self, ref: str) -> JobBuild:
        name = ref or self.source.main_line(self.assignment.main_names)
        commit = self.source.commit(name)
        if commit.startswith(name.lower()):
            name = commit[:SHORT_ID]
        return JobBuild(name=name, commit=commit, subject=subject_of(self.shop.top, commit))

    def _asked_builds(self) -> list[JobBuild]:
        before = [self.assignment.before] if self.assignment.before else []
        return [self._build_of(ref) for ref in (*before, self.assignment.ref)]

    def _variant_for(self, document: Document) -> Project:
        """Return the variant that was asked for, or else the first in which the scenario can show its bug."""
        asked = self.assignment.variant
        if not asked:
            fitting = [each for each in self.project.variants if document.runs_in(each.variant)]
            return fitting[0] if fitting else self.project.as_variant(document.variants[0])
        if self.assignment.kind is not JobKind.CONSOLE and not document.runs_in(asked):
            raise InputError(f"{document.slug} is run only in {' and '.join(document.variants)}")
        return self.project.as_variant(asked)

    def _run(self) -> JobReport:
        builds = self._asked_builds()
        self.pipe.send(JobReport(builds=builds))
        plays = []
        for build in builds:
            history = read_commits(self.shop.top, build.commit)
            for position, document in enumerate(self.documents):
                project = self._variant_for(document)
                with kept_build(self.shop, project, build.commit, self.hooks) as bench:
                    transcript = bench.play(SuiteScenario(document))
                origin = Provenance(commit=build.commit, variant=project.variant, commits=history)
                play = JobPlay(
                    scenario=position,
                    provenance=origin,
                    rules=project.rules.as_json(),
                    capture=transcript.text,
                    layout=transcript.layout,
                    is_before=build is not builds[-1],
                )
                plays.append(play)
                history = {}  # The server needs it only once.
        return JobReport(state=JobState.DONE, plays=plays)

    def _bisect(self) -> JobReport:
        def log(attempt: Attempt) -> None:
            self._log(f"» {attempt.mark}: {attempt.commit[:SHORT_ID]} {attempt.subject}")

        good, bad = builds = self._asked_builds()
        self.pipe.send(JobReport(builds=builds))
        [document] = self.documents
        with spare_work_tree(self.shop.top) as tree:
            bench = self.shop.bench(tree, self._variant_for(document), self.hooks)
            finding = bisect(bench, SuiteScenario(document), good.commit, bad.commit, log)
        note = f"The first bad commit is {finding.commit[:SHORT_ID]}: {finding.subject}"
        return JobReport(state=JobState.DONE, note=note, finding=finding)

    def _prove(self) -> JobReport:
        bug = self._fixed_bug()
        asked = self.assignment.variant
        variants = [self.project.as_variant(asked)] if asked else self.project.variants
        fixes, today = self._fixes(bug), self._build_of(self.assignment.ref).commit
        with spare_work_tree(self.shop.top) as tree:
            benches = [self.shop.bench(tree, variant, self.hooks) for variant in variants]
            [proof] = prove(benches, [bug], {bug.id: fixes}, today=today)
        builds = self._around(proof.fix) if proof.fix else []
        return JobReport(state=JobState.DONE, builds=builds, proof=proof)

    def _fixed_bug(self) -> FixedBug:
        bug = self.assignment.bug
        if bug is None:
            raise InputError("its bug has been deleted")
        scenarios = tuple(map(SuiteScenario, self.documents))
        return FixedBug(bug.id, bug.fixed_by, bug.issue, scenarios, tuple(bug.tests))

    def _fixes(self, bug: FixedBug) -> list[Fix]:
        """Return the commits that may have fixed the bug, up to the build that was asked for."""
        if bug.fixed_by:  # An editor can set it, so it is checked like any other name.
            bug = replace(bug, fixed_by=self.source.commit(read_ref(bug.fixed_by)))
        return find_fixes(self.shop.top, self.project, [bug], self._build_of(self.assignment.ref).commit)[bug.id]

    def _around(self, fix: Fix) -> list[JobBuild]:
        named = {"Before the fix": fix.parent, "With the fix": fix.commit}
        return [
            JobBuild(name=name, commit=commit, subject=subject_of(self.shop.top, commit))
            for name, commit in named.items()
            if commit
        ]

    def _console_builds(self) -> list[JobBuild]:
        """Return the fix and its parent if those are wanted and can be found, and else the builds that were named."""
        if self.assignment.finds_fix and (fixes := self._fixes(self._fixed_bug())):
            return self._around(fixes[0])
        return self._asked_builds()

    def _console(self) -> JobReport:
        document = next(iter(self.documents), Document("console", program=self.assignment.program))
        project = self._variant_for(document)
        if not (self.documents or document.program or project.command):
            document = replace(document, program=_first_program(project))
        builds = self._console_builds()
        self.pipe.send(JobReport(builds=builds, program=document.program))
        with ExitStack() as held:
            benches: list[SandboxedBench] = [
                held.enter_context(kept_build(self.shop, project, build.commit, self.hooks)) for build in builds
            ]
            return converse(benches, document, self.pipe, self.assignment.idle_seconds)


def _first_program(project: Project) -> str:
    """Name the first program that takes lines, for a project that has no default one."""
    return next((name for name, program in project.programs.items() if program.kind is not Kind.SERVICE), "")
