"""Builds, and their order."""

import re

from django.db import transaction
from django.db.models import Max, Q

from scenarios.core.actor import Actor
from scenarios.errors import NotFoundError
from scenarios.readers.scalars import read_build_name
from scenarios.runs.events import builds_reordered
from scenarios.runs.models.runs import Build, Outcome, SignOff
from scenarios.runs.verification_state import bugs_where, refresh_bugs
from scenarios.text import quoted, storable

# The build of a capture that shows a bug, where nobody said which build it was.
UNRECORDED = "unrecorded"


def find_build(name: str, *, by_commit: bool = True) -> Build | None:
    """Find a build by its name, a tag or other alias, or the start of its commit's id if no other commit starts so."""
    found = Build.objects.filter(name=name).first() or Build.objects.filter(aliases__name=name).first()
    if found is None and by_commit and re.fullmatch(r"[0-9a-fA-F]{7,64}", name):
        # "g" sorts after every hex digit, so this range holds the ids that start so.
        alike = list(Build.objects.filter(commit__gte=name.lower(), commit__lt=name.lower() + "g")[:2])
        return alike[0] if len(alike) == 1 else None
    return found


def get_build(name: str) -> Build:
    build = find_build(storable(name).strip())
    if build is None:
        raise NotFoundError(f"there is no build {quoted(name)}")
    return build


def build_named(name: str, *, is_old: bool = False, by_commit: bool = True) -> Build:
    """A build that is new comes after all others, but for an old one that nobody named, which comes first."""
    name = read_build_name(name)
    known = find_build(name, by_commit=by_commit)
    if known:
        name = known.name
    build, created = Build.objects.get_or_create(name=name, defaults={"position": 0})
    if created and not (is_old and build.name == UNRECORDED):
        last = Build.objects.aggregate(last=Max("position"))["last"]
        build.position = max(build.pk, last + 1)
        build.save(update_fields=["position"])
    return build


@transaction.atomic
def move_build(build: Build, before: Build | None, actor: Actor) -> None:
    """Put a build just before another, or last. Which bugs are regressed follows from the order."""
    builds = list(Build.objects.order_by("position", "pk"))
    positions = [each.position for each in builds]
    if build != before:
        moved = builds.pop(builds.index(build))
        if before:
            builds.insert(builds.index(before), moved)
        else:
            builds.append(moved)
    changed = []
    for each, position in zip(builds, positions, strict=True):
        if each.position != position:
            each.position = position
            changed.append(each)
    Build.objects.bulk_update(changed, ["position"], batch_size=300)
    builds_reordered.send()
    on_named_builds = Outcome.objects.filter(run__build__commit="").values("bug")
    refresh_bugs(bugs_where(Q(pk__in=SignOff.objects.values("bug")) | Q(pk__in=on_named_builds)), actor)
