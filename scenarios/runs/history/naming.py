"""From what a run says of its origin to its build and its suite."""

import hashlib
import re

from scenarios.git.declaration import Declaration
from scenarios.git.provenance import SHORT_ID, Provenance, Source
from scenarios.runs.builds import build_named, find_build
from scenarios.runs.events import results_sent
from scenarios.runs.models.history import BuildAlias, Commit
from scenarios.runs.models.runs import Build, StoredDeclaration, Suite

_VERSION = re.compile(r"[0-9]+\.[0-9]")


def is_like_a_version(name: str) -> bool:
    return bool(_VERSION.search(name))


def build_of(provenance: Provenance, *, is_old: bool = False) -> Build:
    """Find or make the build. A commit is one build, whatever it is called.

    A trial gives it no tag or version, and says nothing of what it owes.
    """
    if not provenance.commit:
        build = build_named(provenance.name, is_old=is_old)
    else:
        build = _build_of_commit(provenance)
    if provenance.is_trial:
        return build
    if provenance.commit:
        _add_aliases(build, provenance)
    if provenance.declaration:
        _declare(build, provenance.declaration)
    return build


def _build_of_commit(provenance: Provenance) -> Build:
    commit = provenance.commit
    build = Build.objects.filter(commit=commit).first()
    if build:
        return build
    name = provenance.build_name
    if not provenance.is_trial:
        build = _named_before(provenance)
    elif name in provenance.tags or is_like_a_version(name):
        name = commit[:SHORT_ID]
    build = build or build_named(_free_name(name, commit), by_commit=False)
    build.commit = commit
    build.save(update_fields=["commit"])
    return build


def _named_before(provenance: Provenance) -> Build | None:
    """Return a build that was known only by a name, which turns out to be this commit's."""
    names = [provenance.commit, provenance.build_name, *provenance.tags]
    by_name = {build.name: build for build in Build.objects.filter(name__in=names, commit="")}
    return next((by_name[name] for name in names if name in by_name), None)


def _free_name(name: str, commit: str) -> str:
    """Return a name that no build has. One such as `nightly` may already be another commit's."""
    if name == commit[:SHORT_ID]:
        candidates = [name, commit[:12], commit]
    else:
        candidates = [name, _name_with_commit(name, commit), commit]
    return next((each for each in candidates if not find_build(each, by_commit=False)), commit)


def _name_with_commit(name: str, commit: str) -> str:
    return f"{name[:180]} ({commit[:SHORT_ID]})"


def _add_aliases(build: Build, provenance: Provenance) -> None:
    """Give a build its tags and its typed name.

    A tag or a version belongs to the commit that was last sent with it. Any other name stays with the first.
    """
    for name in dict.fromkeys(filter(None, [*provenance.tags, provenance.name])):
        is_tag = name in provenance.tags
        holder = find_build(name, by_commit=False)
        if holder and holder != build:
            if not (is_tag or is_like_a_version(name)):
                continue
            _take_name(name, holder, build)
        alias, _ = BuildAlias.objects.get_or_create(name=name, defaults={"build": build})
        if is_tag and not alias.is_tag:
            BuildAlias.objects.filter(pk=alias.pk).update(is_tag=True)


def _take_name(name: str, holder: Build, build: Build) -> None:
    BuildAlias.objects.filter(name=name).delete()
    if holder.name == name:
        holder.name = _free_name(holder.commit[:SHORT_ID] or f"{name[:180]} (no commit)", holder.commit or build.commit)
        holder.save(update_fields=["name"])
    if build.name == _name_with_commit(name, build.commit):
        build.name = name
        build.save(update_fields=["name"])
    results_sent.send(holder)


def _declare(build: Build, declaration: Declaration) -> None:
    text = declaration.model_dump_json()
    digest = hashlib.sha256(text.encode()).hexdigest()
    build.declaration, _ = StoredDeclaration.objects.get_or_create(digest=digest, defaults={"text": text})
    build.save(update_fields=["declaration"])


def declaration_of(build: Build) -> Declaration | None:
    return Declaration.model_validate_json(build.declaration.text) if build.declaration else None


def suite_of(build: Build, provenance: Provenance) -> Suite | None:
    """Find or make the suite. A run that gives only its build's name has none."""
    if provenance.is_only_a_name:
        return None
    suite, _ = Suite.objects.get_or_create(
        build=build,
        branch=provenance.branch,
        pr=provenance.pr or 0,
        variant=provenance.variant,
        is_trial=provenance.is_trial,
    )
    suite.base = provenance.base or suite.base
    suite.from_ci |= provenance.source is Source.CI and not provenance.is_trial
    tip = provenance.tip
    # A tip whose history has not come yet cannot show what the branch has lost.
    if tip and tip.seen > suite.tip_seen and Commit.objects.filter(sha=tip.commit).exclude(parents=None).exists():
        suite.tip, suite.tip_seen = tip
    suite.save(update_fields=["base", "from_ci", "tip", "tip_seen"])
    if provenance.merge_base and not provenance.is_trial:
        build.suites.update(merge_base=provenance.merge_base)  # The last word stands, since the base may have moved.
    return suite


def provenance_of(build: Build, suite: Suite | None) -> Provenance:
    """Return what another run would have to say to join these."""
    if suite is None:
        return Provenance(build.name)
    # A commit needs no name, and its build's may be one that has moved.
    name = "" if build.commit else build.name
    pr = suite.pr or None
    return Provenance(name, build.commit, suite.branch, pr, suite.base, suite.variant, is_trial=suite.is_trial)
