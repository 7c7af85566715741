"""The editor's changes. Each starts from the version that the person saw, and is refused if that part has moved."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from django.db import transaction

from scenarios.cluster import Check, Cluster, Definition, Document, ValType, Value, Worker
from scenarios.cluster.trimming import trim
from scenarios.core.actor import Actor
from scenarios.errors import InputError, RefusedError, StaleError
from scenarios.formatters.commands import ALL, View, find_command
from scenarios.formatters.comparison import listing
from scenarios.library.following import follow
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.saving import commit, create_scenario
from scenarios.library.snapshots import load_checks, load_document, load_workers, worker_rows
from scenarios.library.staging import staging
from scenarios.readers.redefinition import Redefined, redefine
from scenarios.readers.references import OF_WORKERS, dangling, retarget


class UnconfirmedError(RefusedError):
    """A change that would remove or reinterpret something, and has not been agreed to."""

    def __init__(self, effects: list[str]) -> None:
        super().__init__(" ".join(effects))
        self.effects = effects


def _require_agreement(effects: list[str], agreed: str) -> None:
    """Refuse a change until the person has agreed to exactly these side effects."""
    warning = UnconfirmedError(effects)
    if effects and agreed != str(warning):
        raise warning


def _changed_meanwhile(current: ScenarioVersion) -> StaleError:
    return StaleError(f"someone changed this while you had it open; {current.author} saved version {current.number}")


def _latest(
    seen: ScenarioVersion, part: Callable[[Document], object], workers: Sequence[str] = ()
) -> tuple[ScenarioVersion, Document]:
    """Load the scenario's newest state, in which `part` must still be as it was seen."""
    seen.scenario.refresh_from_db()
    current = seen.scenario.current_version()
    document = load_document(current, workers)
    if current != seen and part(document) != part(load_document(seen, workers)):
        raise _changed_meanwhile(current)
    return current, document


def _workers_touched_by(version: ScenarioVersion, frame: Cluster, names: Collection[str]) -> list[Worker]:
    """Load the workers with a value of one of these resources, or with a value that one of them bounds."""
    if not names:
        return []
    touched = {*names, *(each.name for each in frame.definitions if each.capacity_name in names)}
    resources = version.scenario.resources.filter(name__in=touched)
    return load_workers(version, worker_rows(version).filter(values__resource__in=resources).distinct())


def _commit_partly(scenario: Scenario, document: Document, actor: Actor, note: str) -> None:
    commit(scenario, document, actor, note, replacing=[worker.name for worker in document.cluster.workers])


def _with(document: Document, **parts: object) -> Document:
    return replace(document, cluster=replace(document.cluster, **parts))  # type: ignore[arg-type]


def _verb(*, was_there: bool, stays: bool) -> str:
    if not stays:
        return "Removed"
    if was_there:
        return "Edited"
    return "Added"


@transaction.atomic
def save_details(seen: ScenarioVersion, title: str, description: str, bugs: Sequence[str], actor: Actor) -> None:
    _, document = _latest(seen, lambda each: (each.title, each.description, each.bugs))
    document = replace(document, title=title, description=description, bugs=tuple(bugs))
    _commit_partly(seen.scenario, document, actor, "Edited the details")


@transaction.atomic
def save_workers(
    seen: ScenarioVersion, old_name: str, workers: Sequence[Worker], actor: Actor, *, agreed: str | None = None
) -> None:
    """Put `workers` in the place of the one called `old_name`, if any. With none, that one is removed.

    `agreed` is as for `save_definition`. A caller that cannot ask anyone leaves it out.
    """
    current, document = _latest(seen, lambda each: (each.cluster.definitions, each.cluster.workers), [old_name])
    names = [worker.name for worker in workers]
    new_names = set(names) - {old_name}
    if new_names:
        existing = worker_rows(current).values_list("name", flat=True)
        taken = [name for name in existing if name in new_names]
        if taken:
            raise InputError(f"there is already a worker called {listing(taken)}")
    if old_name and old_name not in names:
        if names:
            document, effects = retarget(document, OF_WORKERS, old_name, names[0])
        else:
            document, effects = retarget(document, OF_WORKERS, old_name, None)
            effects.insert(0, f"The worker {old_name} is removed, with all its values.")
        if agreed is not None:
            _require_agreement(effects, agreed)
    verb = _verb(was_there=bool(old_name), stays=bool(names))
    note = f"{verb} worker {listing(names or [old_name], 3)}"
    commit(seen.scenario, _with(document, workers=workers), actor, note, replacing=[old_name])


@transaction.atomic
def save_pool(seen: ScenarioVersion, values: Mapping[str, Value], actor: Actor) -> None:
    current, document = _latest(seen, lambda each: each.cluster)
    changed = {name for name, _ in set(values.items()) ^ set(document.cluster.shared.items())}
    workers = _workers_touched_by(current, document.cluster, changed)
    _commit_partly(seen.scenario, _with(document, shared=values, workers=workers), actor, "Edited the shared pool")


def plan_definition(version: ScenarioVersion, old_name: str, new: Definition | None) -> Redefined:
    """Work out what `save_definition` would store, with only the workers that it may affect."""
    document = load_document(version, workers=())
    frame = document.cluster
    if new and new.name != old_name and new.name in frame.definitions_by_name:
        raise InputError(f"there is already a resource called {new.name}")
    if new and new.capacity not in ("", new.name):
        bound = frame.definition(new.capacity)
        if bound.valtype is not ValType.NUMERIC:
            raise InputError(f"{bound.name} is a {bound.valtype}, so it cannot be a capacity; choose a numeric one")
    if new and not old_name:
        return Redefined(_with(document, definitions=[*frame.definitions, new]), [])
    old = frame.definition(old_name)
    if new is None:
        affected = {old_name}
    elif replace(old, desc=new.desc, interval=new.interval) == new:
        affected = set()  # Its description and interval bear on no value.
    else:
        affected = {old_name, new.name}
    workers = _workers_touched_by(version, frame, affected)
    return redefine(_with(document, workers=workers), old, new)


@transaction.atomic
def save_definition(seen: ScenarioVersion, old_name: str, new: Definition | None, agreed: str, actor: Actor) -> None:
    """Add, change or remove a resource.

    `agreed` is the message of the UnconfirmedError that the person has read, if any.
    """
    current, _ = _latest(seen, lambda each: each.cluster.definitions_by_name.get(old_name))
    document, effects = plan_definition(current, old_name, new)
    _require_agreement(effects, agreed)
    name = old_name
    if new:
        name = new.name
    verb = _verb(was_there=bool(old_name), stays=new is not None)
    _commit_partly(seen.scenario, document, actor, f"{verb} resource {name}")


def dangling_in(version: ScenarioVersion) -> list[str]:
    """Warn of checks and steps that name a missing worker or resource. Only the named workers are loaded."""
    frame = load_document(version, workers=())
    texts = [check.command for check in frame.checks] + [step.run for step in frame.steps]
    named = [command.target for command in map(find_command, texts) if command and command.target != ALL]
    if not named:
        return []
    return dangling(load_document(version, named))


def follow_check(seen: ScenarioVersion, newest: ScenarioVersion, index: int) -> int | None:
    """Find where a check is in the newest version. Removing an earlier one moves it up."""
    return follow(seen, newest, load_checks, index, label=lambda check: check.command)


@transaction.atomic
def save_check(seen: ScenarioVersion, index: int | None, check: Check | None, actor: Actor) -> None:
    """Add a check (no index), change one, or remove one (no check). `index` is its place in `seen`."""
    current, document = _latest(seen, lambda each: None)
    checks = list(document.checks)
    if index is None:
        assert check is not None
        checks.append(check)
        note = f"Added the check {check.command}"
    else:
        place = follow_check(seen, current, index)
        if place is None or checks[place] != load_checks(seen)[index]:
            raise _changed_meanwhile(current)
        if check is None:
            note = f"Removed the check {checks.pop(place).command}"
        else:
            checks[place] = check
            note = f"Edited the check {check.command}"
    _commit_partly(seen.scenario, replace(document, checks=tuple(checks)), actor, note)


def _trimmed(version: ScenarioVersion, workers: Collection[str], resources: Collection[str]) -> Document:
    """Cut a scenario down, along with the checks of each worker or resource that goes."""
    document = load_document(version)
    whole = document.cluster

    def is_cut(check: Check) -> bool:
        command = find_command(check.command)
        if not command or command.target == ALL:
            return False
        if command.view is View.RESOURCE:
            return command.target in whole.definitions_by_name and command.target not in resources
        return command.target in whole.workers_by_name and command.target not in workers

    checks = tuple(check for check in document.checks if not is_cut(check))
    return replace(document, cluster=trim(whole, workers, resources), checks=checks)


def clone_scenario(
    source: ScenarioVersion, slug: str, workers: Collection[str], resources: Collection[str], actor: Actor
) -> Scenario:
    document = replace(_trimmed(source, workers, resources), slug=slug)
    return create_scenario(document, actor, f"Cloned from {source.scenario.slug}, version {source.number}")


def _require_unchanged(seen: ScenarioVersion) -> None:
    seen.scenario.refresh_from_db()
    current = seen.scenario.current_version()
    if current != seen:
        raise StaleError(f"meanwhile {current.author} has saved version {current.number}; look at it, then try again")


def _replace_whole(seen: ScenarioVersion, document: Document, actor: Actor, note: str) -> None:
    with staging(document) as staged, transaction.atomic():
        _require_unchanged(seen)
        commit(seen.scenario, document, actor, note, staged=staged)


def trim_scenario(seen: ScenarioVersion, workers: Collection[str], resources: Collection[str], actor: Actor) -> None:
    _replace_whole(seen, _trimmed(seen, workers, resources), actor, "Trimmed")


def restore_version(seen: ScenarioVersion, earlier: ScenarioVersion, actor: Actor) -> None:
    _replace_whole(seen, load_document(earlier), actor, f"Restored version {earlier.number}")
