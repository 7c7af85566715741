"""Keeping a suite, in this machine's database or on a server. A run that is not kept is still shown."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from scenarios.client.server import Server, TokenError, TooLargeError, UnreachableError
from scenarios.client.suites import Kept, Part, SentRun, Share
from scenarios.client.unit_tests import KeptTests, SentTests
from scenarios.errors import InputError, UserError
from scenarios.git.checkout import top_of
from scenarios.git.exchange import lacking, landmarks
from scenarios.git.provenance import CommitFacts, Provenance
from scenarios.management.plain.committed import Committed
from scenarios.management.plain.console import Console
from scenarios.management.plain.database import Database
from scenarios.management.plain.run_report import Finished
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.unit_cases import Case
from scenarios.runner.suite import Played, SuiteScenario
from scenarios.text import MEGABYTE
from scenarios.verification.results import Verdict

# Past this, what has been run so far is sent ahead, so that a suite need not fit into memory.
_MOST_WAITING_BYTES = 32 * MEGABYTE
# The server holds some kilobytes for each line that differs, far more than the line itself.
_BYTES_A_DIFFERENCE = 2000

Waiting = tuple[SentRun, Finished]


def open_keeper(options: Mapping[str, Any], console: Console) -> Database | Server:
    if options["server"] is None:
        return Database()
    return Server(options["server"], console.warn)


def stored_entries(keeper: Database | Server, slugs: Sequence[str]) -> list[SuiteScenario]:
    try:
        return [SuiteScenario(keeper.scenario(slug)) for slug in slugs]
    except UnreachableError as error:
        raise InputError(f"there is nothing to run: {error}") from None


def bring_bugs(
    keeper: Database | Server, entries: Sequence[SuiteScenario], records: Path | None, console: Console
) -> None:
    if records and isinstance(keeper, Database):
        named = [bug for entry in entries for bug in entry.document.bugs]
        for note in keeper.bring_bugs(named, records):
            console.warn(note)


def unsent_commits(keeper: Database | Server, provenance: Provenance) -> dict[str, CommitFacts]:
    commits = provenance.commits
    if not commits:
        return {}
    held = keeper.holdings(landmarks(list(commits)))
    return lacking(commits, held)


def send_commits(keeper: Database | Server, empty: Part, newest_first: list[tuple[str, CommitFacts]]) -> None:
    """Send commits ahead of a part that is too large with them, in as many pieces as it takes."""
    try:
        keeper.keep(replace(empty, provenance=replace(empty.provenance, commits=dict(newest_first))))
    except TooLargeError:
        if len(newest_first) == 1:
            raise
        middle = len(newest_first) // 2
        send_commits(keeper, empty, newest_first[:middle])
        send_commits(keeper, empty, newest_first[middle:])


def keep_tests(keeper: Database | Server, sent: SentTests, committed: Committed) -> KeptTests:
    """Keep unit tests' results, with the commits that the keeper lacks and the digests of the guards' source."""
    if not sent.provenance.pr:
        sent = sent._replace(digests=committed.digests_of_tests(keeper.guard_names))
    commits = unsent_commits(keeper, sent.provenance)
    bare = replace(sent.provenance, commits={})
    try:
        return keeper.keep_tests(sent._replace(provenance=replace(bare, commits=commits)))
    except TooLargeError:
        if not commits:
            raise
    send_commits(keeper, Part(bare, USUAL_RULES, []), list(commits.items()))
    return keeper.keep_tests(sent._replace(provenance=bare))


class Keeping:
    """Sends a suite's runs to a keeper, in parts.

    Each `Finished` gets its address, and the result as it was kept, once its part has been sent.
    """

    def __init__(
        self,
        keeper: Database | Server,
        console: Console,
        rules: Rules,
        provenance: Provenance,
        committed: Committed,
        *,
        expect_fail: bool = False,
    ) -> None:
        self.keeper = keeper
        self.console = console
        self.rules = rules
        self.provenance = replace(provenance, declaration=committed.declaration)
        self.is_trial = False
        self._committed = committed
        self.expect_fail = expect_fail
        self.build_url = ""
        self.sent_tests: SentTests | None = None
        self._waiting: list[Waiting] = []
        self._waiting_bytes = 0
        self._unsent_commits: dict[str, CommitFacts] | None = None
        self._notes: list[str] = []
        self._not_kept: Counter[str] = Counter()
        self._given_up_for = ""

    def prepare(
        self, entries: Sequence[SuiteScenario], slugs: Sequence[str], records: Path | None
    ) -> list[SuiteScenario]:
        """List all that is to be run, with the stored scenarios of `slugs`, in the order in which to keep it."""
        bring_bugs(self.keeper, entries, records, self.console)
        # A kept run is judged again by the signatures that are known by then, so those must not come in a later part.
        return sorted([*entries, *stored_entries(self.keeper, slugs)], key=lambda entry: not entry.document.crashes)

    def add(self, played: Played, finished: Finished) -> list[Finished]:
        """Queue a run, and return those that are done with, which is none unless a part had to be sent ahead."""
        if finished.updated and self.provenance.commit:
            self.provenance = replace(self.provenance, is_dirty=True)  # The file is the commit's no longer.
        self._waiting.append((_to_send(played), finished))
        self._waiting_bytes += len(played.transcript.text)
        self._waiting_bytes += sum(len(each.data or b"") for each in played.document.files)
        self._waiting_bytes += _BYTES_A_DIFFERENCE * sum(check.differences for check in played.result.checks)
        if self._waiting_bytes < _MOST_WAITING_BYTES:
            return []
        return self._send_waiting(None)

    def finish(self, entries: Sequence[SuiteScenario], shard: int, shards: int) -> list[Finished]:
        """Send the last part, and return the runs that `add` has not. `entries` are those of all shards."""
        self.console.out.flush()  # The verdicts must not wait for a server that is away.
        if self.expect_fail:
            return self._send_waiting(None)  # Runs that were meant to fail are no part of the commit's suite.
        return self._send_waiting(Share([entry.document.slug for entry in entries], shard, shards))

    def send_build_failure(self, output: str) -> list[Finished]:
        """Say that the variant cannot give all of its results. Returns the runs that `add` has not."""
        done = self._send_waiting(None) if self._waiting else []
        with self._noting_a_refusal():
            self._keep(Part(self.provenance, self.rules, [], build_failure=output))
        return done

    def send_tests(self, cases: Sequence[Case], source: str) -> None:
        with self._noting_a_refusal():
            self.sent_tests = SentTests(self.provenance, cases, source)
            self._notes += keep_tests(self.keeper, self.sent_tests, self._committed).notes

    @contextmanager
    def _noting_a_refusal(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self._note_refusal(error, 0)

    def _send_waiting(self, share: Share | None) -> list[Finished]:
        """Send the commit's own scenarios, and apart from them, as a trial, those that differ from its files."""
        waiting, self._waiting, self._waiting_bytes = self._waiting, [], 0
        differing = {done.slug for run, done in waiting if self._committed.differs(run.document, done.path)}
        own = [each for each in waiting if each[1].slug not in differing]
        if differing:
            self._send_or_split([each for each in waiting if each[1].slug in differing], None, is_trial=True)
        if own or not differing:
            self._send_or_split(own, share)
        return [finished for _, finished in waiting]

    def _send_or_split(self, waiting: list[Waiting], share: Share | None, is_trial: bool = False) -> None:
        """Send a part.

        A part is kept whole or not at all, so one that is refused is halved until the cause stands alone.
        """
        if self._given_up_for:
            self._not_kept[self._given_up_for] += len(waiting)
            return
        try:
            self._send(waiting, share, is_trial)
        except (UnreachableError, TokenError) as error:  # Every other part would meet the same.
            self._given_up_for = str(error)
            self._note_refusal(error, len(waiting))
        except UserError as error:
            if len(waiting) > 1:
                middle = len(waiting) // 2
                self._send_or_split(waiting[:middle], None, is_trial)
                self._send_or_split(waiting[middle:], share, is_trial)
                return
            self._note_refusal(error, len(waiting))
            if waiting and share:
                self._send_or_split([], share)

    def _send(self, waiting: list[Waiting], share: Share | None, is_trial: bool) -> None:
        provenance = replace(self.provenance, is_trial=self.provenance.is_trial or is_trial)
        kept = self._keep(Part(provenance, self.rules, [run for run, _ in waiting], share, self.expect_fail))
        for (_, finished), run in zip(waiting, kept.runs, strict=True):
            finished.url, finished.is_flaky = run.url, run.is_flaky
            finished.result = run.result or finished.result

    def _keep(self, part: Part) -> Kept:
        """Keep a part, with those of the commits that the keeper still lacks."""
        if self._unsent_commits is None:
            self._unsent_commits = unsent_commits(self.keeper, self.provenance)
        commits, bare = self._unsent_commits, replace(part.provenance, commits={})
        try:
            kept = self.keeper.keep(replace(part, provenance=replace(bare, commits=commits)))
        except TooLargeError:
            if not commits:
                raise
            send_commits(self.keeper, Part(bare, self.rules, [], expect_fail=self.expect_fail), list(commits.items()))
            self._unsent_commits = {}
            kept = self.keeper.keep(replace(part, provenance=bare))
        self._unsent_commits = {}
        self.build_url, self.is_trial = kept.url, kept.is_trial
        self._notes += kept.notes
        return kept

    def _note_refusal(self, error: UserError, count: int) -> None:
        self._not_kept[str(error)] += count

    @property
    def kept_everything(self) -> bool:
        return not self._not_kept

    def say_how_it_went(self) -> None:
        for line in self.remarks():
            self.console.warn(line)

    def remarks(self) -> Iterator[str]:
        """Yield the keeper's notes, such as that this is a trial, and why anything was not kept."""
        yield from dict.fromkeys(self._notes)
        for reason, count in self._not_kept.items():
            if count == 0:
                what = "The suite was"
            elif count == 1:
                what = "1 run was"
            else:
                what = f"{count:,} runs were"
            yield f"{what} not kept: {reason}"


def _to_send(played: Played) -> SentRun:
    """Prepare a run for sending. Only a difference can be accepted, so only then is the file's own text needed."""
    run = SentRun(played.document, played.transcript, is_stored=played.path is None)
    if played.path is None or played.result.verdict is Verdict.PASSED:
        return run
    path = played.path.resolve()
    try:
        source = path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        return run
    top = top_of(path.parent) or Path.cwd()
    return run._replace(path=Path(os.path.relpath(path, top)).as_posix(), source=source)
