"""Whether a build's scenario files are the newest that the main line has sent."""

from collections.abc import Collection
from functools import cached_property

from scenarios.core.branches import MAIN, can_count_on
from scenarios.git import lines
from scenarios.git.provenance import Provenance
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.history.graph import current_history
from scenarios.runs.models.history import Commit


class Sender:
    """A build whose commits may not have been stored yet. It has no file of the `stored` scenarios."""

    def __init__(self, provenance: Provenance, expect_fail: bool, stored: Collection[str] = ()) -> None:
        self.provenance = provenance
        self.commit = provenance.commit
        self._expect_fail = expect_fail
        self._stored = {slug.casefold() for slug in stored}
        self._is_behind: dict[str, bool] = {}

    @cached_property
    def is_main_line(self) -> bool:
        sent = self.provenance
        if not can_count_on(MAIN, sent.branch, sent.pr, sent.is_trial):
            return False
        if sent.commit and not sent.branch:
            return current_history().line(MAIN).placement_of(sent.commit) is not None
        return True

    @cached_property
    def time(self) -> int:
        facts = self.provenance.commits.get(self.commit)
        if facts:
            return min(max(facts.time, 0), 2**40)
        return Commit.objects.filter(sha=self.commit).values_list("time", flat=True).first() or 0

    @property
    def origin(self) -> str:
        sent = self.provenance
        words = f"build {sent.build_name}"
        if sent.pr:
            words += f", from pull request #{sent.pr}"
        elif sent.branch:
            words += f", from {sent.branch}"
        if sent.is_trial:
            words += ", as a trial"
        return words

    def moves(self, scenario: Scenario) -> bool:
        """Say whether the sender's file of this scenario is to become the current version."""
        if not self.is_main_line or scenario.slug.casefold() in self._stored:
            return False
        if not self.commit or not scenario.version_number or scenario.is_proposed:
            return True
        if self._expect_fail:
            return False  # It is said to be an old build.
        if scenario.sent_commit in ("", self.commit):
            return True
        if scenario.sent_commit not in self._is_behind:
            self._is_behind[scenario.sent_commit] = self._is_older_than(scenario.sent_commit, scenario.sent_time)
        return not self._is_behind[scenario.sent_commit]

    def _is_older_than(self, other: str, other_time: int) -> bool:
        if (tip := self._newest_tip()) in (self.commit, other):
            return tip == other
        own = {sha: facts.parents for sha, facts in self.provenance.commits.items()}
        if other in lines.ancestors(own, [self.commit]):
            return False  # The usual case, for which the whole history need not be loaded.
        parents = {**current_history().parents, **own}
        if lines.is_later(parents, self.commit, other):
            return False
        if lines.is_later(parents, other, self.commit):
            return True
        # With no word of the tip, only the clocks are left. The main line is ranked by them too.
        return 0 < self.time < other_time

    def _newest_tip(self) -> str:
        """Return the commit at which the main line was last seen, if this sender is one that has looked."""
        own, known = self.provenance.tip, current_history().tip_of(self.provenance.branch)
        if own is None:
            return ""
        return known.commit if known and known.seen > own.seen else own.commit
