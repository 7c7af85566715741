"""The query parameters that say which build a run is of."""

import re
import time
from dataclasses import replace

from ninja import Schema
from ninja.errors import HttpError
from pydantic import BaseModel, Field

from scenarios.errors import InputError
from scenarios.git.declaration import Declaration
from scenarios.git.names import MAX_TAGS
from scenarios.git.provenance import CommitFacts, Provenance, Source, Tip, read_commit
from scenarios.readers.scalars import read_build_name
from scenarios.runs.builds import find_build
from scenarios.text import quoted


class Origin(Schema):
    """The query parameters that say where results come from.

    An empty value is the same as none, since a CI job fills in the same address for every event.
    """

    commit: str = Field("", description="The commit's full id. Give this, a name as `build`, or both")
    parent: list[str] = Field([], description="The full ids of all its parents, in order: repeated, or with commas")
    branch: str = ""
    pr: str = Field("", description="The number of the pull request")
    base: str = Field("", description="The branch that the pull request is for")
    variant: str = Field("", description="How it was built, such as asan")

    def provenance(self, build: str | None) -> Provenance:
        if build is None and not self.commit:  # The status that any other missing parameter gets.
            raise HttpError(422, "say which build this is: give `build`, `commit`, or both")
        name = read_build_name(build) if build else ""
        provenance = Provenance(name, self._commit(), self.branch, self._pr(), self.base, self.variant)
        parents = tuple(" ".join(self.parent).replace(",", " ").split())
        if parents and not provenance.commit:
            raise InputError("`parent` needs the `commit` whose parent it is")
        if parents:
            provenance = replace(provenance, commits={provenance.commit: CommitFacts(parents)})
        return provenance.checked()

    def _commit(self) -> str:
        """Return the commit's full id. A short id will do for a commit that has a build already."""
        given = self.commit.strip().lower()
        if not given:
            return ""
        known = find_build(given) if re.fullmatch(r"[0-9a-f]{7,39}", given) else None
        if known and known.commit.startswith(given):
            return known.commit
        return read_commit(given)

    def _pr(self) -> int | None:
        given = self.pr.strip()
        if not given:
            return None
        if not re.fullmatch(r"[0-9]{1,10}", given):
            raise InputError(f"{quoted(given)} is not the number of a pull request")
        return int(given)


NO_ORIGIN = Origin.model_validate({})


class TipIn(BaseModel):
    commit: str = Field(description="The full id of the commit at which the branch stood")
    age: float = Field(0, ge=0, le=10**9, description="How many seconds ago that was")


class CheckoutIn(BaseModel):
    """What a checkout can tell, and a query cannot hold."""

    tags: list[str] = Field([], max_length=MAX_TAGS, description="The commit's tags, the best name first")
    dirty: bool = Field(False, description="Whether the checkout had changed tracked files")
    commits: dict[str, tuple[list[str], int, str]] = Field(
        {}, description="The commit and its ancestors by id, each as [parents, seconds since 1970, subject]"
    )
    sent_from: Source = Field(Source.STATED, description="It decides whether the results are official")
    trial: bool = Field(False, description="Keep the results as a trial, which changes no answer")
    declaration: Declaration | None = Field(None, description="What the commit's xceweb.toml says that it owes")
    merge_base: str = Field("", description="The full id of a pull request's merge base, if it is known")
    tip: TipIn | None = Field(None, description="Earlier results of commits that it lacks were force-pushed away")

    def added_to(self, provenance: Provenance) -> Provenance:
        commits = dict(provenance.commits)
        for commit, (parents, seconds, subject) in self.commits.items():
            commits[commit] = CommitFacts(tuple(parents), seconds, subject)
        provenance = replace(provenance, tags=tuple(self.tags), commits=commits, declaration=self.declaration)
        provenance = replace(provenance, is_dirty=self.dirty, source=self.sent_from, is_trial=self.trial)
        tip = Tip(self.tip.commit, time.time() - self.tip.age) if self.tip else None
        return replace(provenance, merge_base=self.merge_base, tip=tip)
