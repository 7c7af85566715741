"""From what a run says of its origin to its build and its suite."""

from scenarios.git.provenance import SHORT_ID, Provenance
from scenarios.runs.builds import build_named, find_build
from scenarios.runs.models.history import BuildAlias
from scenarios.runs.models.runs import Build, Suite


def build_of(provenance: Provenance, *, is_old: bool = False) -> Build:
    """A commit is one build, whatever it is called. The caller holds the history's lock if it names one."""
    if not provenance.commit:
        return build_named(provenance.name, is_old=is_old)
    build = Build.objects.select_for_update(no_key=True).filter(commit=provenance.commit).first()
    if build is None:
        build = _named_before(provenance) or build_named(_free_name(provenance), by_commit=False)
        build.commit = provenance.commit
        build.save(update_fields=["commit"])
    _add_aliases(build, provenance)
    return build


def _named_before(provenance: Provenance) -> Build | None:
    """A build that was known only by a name, which turns out to be this commit's."""
    names = [provenance.commit, provenance.build_name, *provenance.tags]
    by_name = {build.name: build for build in Build.objects.filter(name__in=names, commit="")}
    return next((by_name[name] for name in names if name in by_name), None)


def _free_name(provenance: Provenance) -> str:
    """A name such as `nightly` may already be another commit's."""
    name, commit = provenance.build_name, provenance.commit
    if name == commit[:SHORT_ID]:
        candidates = [name, commit[:12], commit]
    else:
        candidates = [name, f"{name[:180]} ({commit[:SHORT_ID]})", commit]
    return next((each for each in candidates if not find_build(each, by_commit=False)), commit)


def _add_aliases(build: Build, provenance: Provenance) -> None:
    for name in dict.fromkeys(filter(None, [*provenance.tags, provenance.name])):
        holder = find_build(name, by_commit=False)
        if holder is None or holder == build:
            alias, _ = BuildAlias.objects.get_or_create(name=name, defaults={"build": build})
            if name in provenance.tags and not alias.is_tag:
                BuildAlias.objects.filter(pk=alias.pk).update(is_tag=True)


def suite_of(build: Build, provenance: Provenance) -> tuple[Suite | None, bool]:
    """With whether it is new. A run that gives only its build's name has none."""
    if provenance.is_only_a_name:
        return None, False
    sent = {"branch": provenance.branch, "pr": provenance.pr or 0, "variant": provenance.variant}
    return Suite.objects.get_or_create(
        build=build, is_dirty=provenance.is_dirty, **sent, defaults={"base": provenance.base}
    )


def provenance_of(build: Build, suite: Suite | None) -> Provenance:
    """What another run would have to say to join these."""
    if suite is None:
        return Provenance(build.name)
    pr = suite.pr or None
    return Provenance(build.name, build.commit, suite.branch, pr, suite.base, suite.variant, suite.is_dirty)
