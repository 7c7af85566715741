"""Keeping a suite's runs, in this machine's database or on a server. One that is not kept still has its verdict."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from scenarios.client.server import Server, TokenError, UnreachableError
from scenarios.errors import InputError, UserError
from scenarios.management.plain.console import Console
from scenarios.management.plain.database import Database
from scenarios.management.plain.run_report import Finished
from scenarios.readers.rules import Rules
from scenarios.runner.suite import Entry, Played


class Keeping:
    def __init__(
        self, keeper: Database | Server, console: Console, rules: Rules, build: str, *, expect_fail: bool
    ) -> None:
        self.keeper = keeper
        self.console = console
        self.rules = rules
        self.build = build
        self.expect_fail = expect_fail
        self.was_called_wrongly = False
        self._not_kept: Counter[str] = Counter()
        self._given_up_for = ""

    def prepare(self, entries: Sequence[Entry], slugs: Sequence[str], records: Path | None) -> list[Entry]:
        """All that is to be run, with the stored scenarios of `slugs`, in the order in which to keep it."""
        if records and isinstance(self.keeper, Database):
            named = [bug for entry in entries for bug in entry.document.bugs]
            for note in self.keeper.bring_bugs(named, records):
                self.console.warn(note)
        try:
            stored = [Entry(self.keeper.scenario(slug)) for slug in slugs]
        except UnreachableError as error:
            raise InputError(f"there is nothing to run: {error}") from None
        # A kept run is judged again by the signatures that are stored by then, so those must get there first.
        return sorted([*entries, *stored], key=lambda entry: not entry.document.crashes)

    def keep(self, played: Played, finished: Finished) -> None:
        if self._given_up_for:
            self._not_kept[self._given_up_for] += 1
            return
        try:
            kept = self.keeper.keep(played.document, played.transcript, self.rules, self.build, self.expect_fail)
        except UserError as error:
            self._note_refusal(error)
            return
        finished.result, finished.url = kept.result, kept.url
        for note in kept.notes:
            self.console.warn(note)

    def _note_refusal(self, error: UserError) -> None:
        self._not_kept[str(error)] += 1
        if isinstance(error, InputError):
            self.was_called_wrongly = True
        if isinstance(error, UnreachableError | TokenError):  # Every other run would meet the same.
            self._given_up_for = str(error)

    def say_what_was_not_kept(self) -> None:
        for reason, count in self._not_kept.items():
            runs = "1 run was" if count == 1 else f"{count:,} runs were"
            self.console.warn(f"{runs} not kept: {reason}")
