"""Keeping each build's place on the tracked lines in step with the commits that are known."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Q

from scenarios.core.actor import Actor
from scenarios.core.models.bulk import batches, insert_rows
from scenarios.git.lines import Placement
from scenarios.git.provenance import CommitFacts
from scenarios.runs.events import builds_placed
from scenarios.runs.history.graph import History, add_commits, current_history, mark_history_changed
from scenarios.runs.models.history import BranchState, Place
from scenarios.runs.models.runs import Build, Outcome, SignOff
from scenarios.runs.verification_state import bugs_where, refresh_bugs


@dataclass
class Moves:
    """How the builds' places have changed.

    `added` are the builds that are new on a line. It `is_rewritten` if any that were there have moved or gone.
    """

    added: set[int] = field(default_factory=set)
    is_rewritten: bool = False


def place_builds(history: History, lines: Iterable[str] | None = None) -> Moves:
    """Store the place of each build on these lines.

    With no `lines` it takes all, and those that are no longer tracked lose their places.
    """
    moves = Moves()
    if lines is None:
        lines = history.line_keys
        moves.is_rewritten = Place.objects.exclude(line__in=lines).delete()[0] > 0
    lines = list(lines)
    if not lines:
        return moves
    builds = dict(Build.objects.exclude(commit="").values_list("pk", "commit"))
    for key in lines:
        line = history.line(key)
        wanted = {}
        for build, commit in builds.items():
            placement = line.placement_of(commit)
            if placement:
                wanted[build] = placement
        rows = Place.objects.filter(line=key).values_list("build", "rank", "segment")
        stored = {build: Placement(rank, segment) for build, rank, segment in rows}
        wrong = [build for build, placement in stored.items() if wanted.get(build) != placement]
        for batch in batches(wrong):
            Place.objects.filter(line=key, build__in=batch).delete()
        new = [(key, build, *placement) for build, placement in wanted.items() if stored.get(build) != placement]
        insert_rows(Place._meta.db_table, ("line", "build_id", "rank", "segment"), new)
        moves.added |= wanted.keys() - stored.keys()
        moves.is_rewritten |= bool(wrong)
    return moves


def concerned_by(moves: Moves, besides: Build | None = None) -> Q:
    """The bugs whose verification may have changed with these moves, but for what the runs of one build say."""
    added = [build for build in moves.added if besides is None or build != besides.pk]
    if moves.is_rewritten or len(added) > 500:
        return Q(pk__in=Outcome.objects.exclude(run__build__commit="").values("bug")) | _with_derived_rows()
    concerned = Q(pk__in=[])
    if moves.added:
        concerned = Q(pk__in=SignOff.objects.filter(pending=True).values("bug"))
    if added:
        # A pull request's runs speak for no line, even once its commits lie on one.
        concerned |= Q(pk__in=Outcome.objects.filter(run__build__in=added).exclude(run__suite__pr__gt=0).values("bug"))
    return concerned


def follow_moves(moves: Moves) -> None:
    """Tell other subjects which builds have moved. The caller refreshes the bugs that are `concerned_by` them."""
    builds_placed.send(None if moves.is_rewritten or len(moves.added) > 500 else moves.added)


def _with_derived_rows() -> Q:
    return Q(pk__in=BranchState.objects.values("bug")) | Q(pk__in=SignOff.objects.values("bug"))


@transaction.atomic
def learn_commits(commits: Mapping[str, CommitFacts], actor: Actor) -> None:
    """Fill gaps in the history, and let every bug follow. With no commits, it follows a change of the settings."""
    add_commits(commits)
    mark_history_changed()
    moves = place_builds(current_history())
    follow_moves(moves)
    refresh_bugs(bugs_where(concerned_by(moves)), actor)
