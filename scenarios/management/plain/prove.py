"""xceweb prove"""

from argparse import ArgumentParser
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from scenarios.client.proofs import KeptProofs
from scenarios.client.server import Server
from scenarios.errors import InputError, UserError
from scenarios.git.checkout import top_of
from scenarios.git.origin import has_changed_files, resolve
from scenarios.management.plain.common import ending_tidily
from scenarios.management.plain.console import Console
from scenarios.management.plain.database import Database
from scenarios.management.plain.keeping import open_keeper
from scenarios.management.plain.making import watched_hooks
from scenarios.proving.bench import open_bench
from scenarios.proving.bugs import FixedBug, read_bugs
from scenarios.proving.fixes import find_fixes
from scenarios.proving.journal import Journal
from scenarios.proving.proofs import Fix, Proof, ProofVerdict
from scenarios.proving.prover import prove
from scenarios.proving.sources import Sources
from scenarios.records import ids
from scenarios.runner.project import FILE_NAME, Project, find_project
from scenarios.runner.suite import check_slugs, declared_crashes, read_entries
from scenarios.text import counted, quoted, suggest

HELP = "Show that bugs' guards fail before their fixes, and pass on them."
_STYLES = {ProofVerdict.PROVEN: "green", ProofVerdict.MISSED: "bold red", ProofVerdict.UNKNOWN: "yellow"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bugs", nargs="*", metavar="BUG", help="by default, each fixed bug with a guard and no proof")
    parser.add_argument("--fix", metavar="REF", help="the commit that fixed them")
    parser.add_argument("--variant", metavar="NAME", help=f"only this variant of {FILE_NAME}; by default each in turn")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--store", action="store_true", help="keep the proofs in this machine's database")
    where.add_argument("--server", metavar="URL", help="keep them there, with the token in XCEWEB_TOKEN")


def main(options: Mapping[str, Any], console: Console) -> int:
    """Prove the bugs, with a line for each, and return the exit code."""
    declared = find_project()
    project = declared.as_variant(options["variant"])
    variants = [project] if options["variant"] else declared.variants
    top = top_of(Path.cwd())
    if top is None:
        raise InputError("prove needs a git checkout, and this folder is in none")
    entries = read_entries(project.scenarios)
    check_slugs(entries)
    bugs = _chosen(read_bugs(project, entries, console.warn), options, project, top)
    report = _Report(console, len(bugs))
    kept = KeptProofs(items=[], fixed_by={})
    if options["store"] or options["server"] is not None:
        kept = report.keep_in(open_keeper(options, console), bugs, project)
    stated = {ids.key_of(bug): commit for bug, commit in kept.fixed_by.items()}
    bugs = [replace(bug, fixed_by=bug.fixed_by or stated.get(bug.key, "")) for bug in bugs]

    with (
        ending_tidily(),
        watched_hooks(console, report.position) as hooks,
        open_bench(top, project, hooks) as bench,
    ):
        hooks.on_step("Finding the fixes")
        fixes = find_fixes(top, project, bugs)
        journal = None if options["bugs"] else Journal(top, variants)
        if journal:
            today = Sources(top, project).digests("HEAD", {name for bug in bugs for name in bug.tests})
            bugs = [replace(bug, test_digests={name: today.get(name, "") for name in bug.tests}) for bug in bugs]
            bugs = _not_yet_done(bugs, fixes, kept, journal, report)
        proofs = prove(bench.for_variants(variants), bugs, fixes, declared_crashes(entries))
        for bug, proof in zip(bugs, proofs, strict=True):
            if journal:
                journal.add(bug, fixes[bug.id], proof)
            report.add(proof)
    if journal and report.kept_everything:
        journal.discard()
    code = report.close()
    if code and has_changed_files(top):
        console.warn("Only commits are built. If a fix is among your uncommitted changes, commit it first.")
    return code


def _chosen(known: dict[str, FixedBug], options: Mapping[str, Any], project: Project, top: Path) -> list[FixedBug]:
    if not options["bugs"]:
        if options["fix"] is not None:
            raise InputError("--fix needs the bugs that it fixed, as in `xceweb prove bug-12 --fix HEAD`")
        if not (project.bugs and project.bugs.exists()):
            raise InputError(f"no records say which bugs are fixed; name a bug, or set `bugs` in {FILE_NAME}")
        return [bug for bug in known.values() if bug.status == "fixed" and bug.has_guard]
    bugs = []
    for name in options["bugs"]:
        bug = known.get(ids.key_of(name)) or known.get(ids.spelled_out(name.strip()))
        if bug is None:
            raise InputError(f"no record or scenario of this checkout has {quoted(name)}{suggest(name, list(known))}")
        bugs.append(bug)
    if options["fix"] is not None:
        commit = resolve(top, options["fix"])
        if commit is None:
            raise InputError(f"this checkout has no commit {quoted(options['fix'])}")
        bugs = [replace(bug, fixed_by=commit) for bug in bugs]
    return list({bug.key: bug for bug in bugs}.values())


def _not_yet_done(
    bugs: Sequence[FixedBug],
    fixes: Mapping[str, Sequence[Fix]],
    kept: KeptProofs,
    journal: Journal,
    report: "_Report",
) -> list[FixedBug]:
    """Report the bugs that need no build, since their proof is kept or a stopped call came to it. Return the rest."""
    proofs: dict[str, list[Proof]] = {}
    for proof in kept.items:
        proofs.setdefault(ids.key_of(proof.bug), []).append(proof)
    waiting = []
    for bug in bugs:
        if any(_still_proves(proof, bug, fixes[bug.id]) for proof in proofs.get(bug.key, ())):
            report.skip()
        elif earlier := journal.find(bug, fixes[bug.id]):
            report.add(earlier)
        else:
            waiting.append(bug)
    return waiting


def _still_proves(proof: Proof, bug: FixedBug, fixes: Sequence[Fix]) -> bool:
    if bug.fixed_by and not (proof.fix and proof.fix.commit in [fix.commit for fix in fixes]):
        return False
    return any(
        guard.digest == (bug.test_digests if guard.kind == "test" else bug.digests).get(guard.name)
        for guard in proof.guards
        if guard.verdict is ProofVerdict.PROVEN and not (guard.kind == "test" and proof.has_lapsed)
    )


def say_proof(proof: Proof, console: Console) -> None:
    console.say((f"{proof.verdict} ", _STYLES[proof.verdict]), (proof.bug, "bold"), f"  {proof.account}")
    console.out.flush()


class _Report:
    """Says and keeps each proof as it comes, so that a call that is stopped loses none."""

    def __init__(self, console: Console, total: int) -> None:
        self.kept_everything = True
        self._console = console
        self._total = total
        self._keeper: Database | Server | None = None
        self._counts: Counter[ProofVerdict] = Counter()
        self._skipped = 0

    def keep_in(self, keeper: Database | Server, bugs: Sequence[FixedBug], project: Project) -> KeptProofs:
        """Keep the proofs there from now on, and return what it has already."""
        self._keeper = keeper
        if isinstance(keeper, Database) and project.bugs:
            for note in keeper.bring_bugs([bug.id for bug in bugs], project.bugs):
                self._console.warn(note)
        try:
            return keeper.proofs()
        except UserError as error:
            raise InputError(f"no proof could be kept: {error}") from None

    def position(self) -> str:
        return f"{min(self._counts.total() + self._skipped + 1, self._total):,} of {self._total:,}"

    def skip(self) -> None:
        self._skipped += 1

    def add(self, proof: Proof) -> None:
        self._counts[proof.verdict] += 1
        say_proof(proof, self._console)
        try:
            for note in self._keeper.keep_proof(proof).notes if self._keeper else ():
                self._console.warn(note)
        except UserError as error:
            self.kept_everything = False
            self._console.warn(f"The proof of {proof.bug} was not kept: {error}")

    def close(self) -> int:
        """Say the totals, and return the exit code."""
        parts = [f"{self._counts[verdict]:,} {verdict}" for verdict in ProofVerdict if self._counts[verdict]]
        if self._skipped:
            parts.append(f"{self._skipped:,} with a proof already")
        if self._total > 1 or self._skipped:
            self._console.say()
            self._console.say((f"Of {counted(self._total, 'bug')}: {', '.join(parts)}", "bold"))
        elif not self._total:
            self._console.say("No fixed bug has a guard yet.")
        if not self.kept_everything:
            return 2
        return 1 if self._counts[ProofVerdict.MISSED] or self._counts[ProofVerdict.UNKNOWN] else 0
