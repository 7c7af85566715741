"""Retiring a guard, or replacing it with another, on every bug that it guards."""

from collections.abc import Sequence

from django.db import transaction

from scenarios.bugs.editing import draft_of, edit_bug, scenario_slugs
from scenarios.bugs.models import Bug, BugTerm
from scenarios.bugs.timeline import log_event
from scenarios.core.actor import Actor
from scenarios.errors import InputError, NotFoundError
from scenarios.gate.events import answer_changed
from scenarios.gate.facts import SCENARIO, TEST, CheckName
from scenarios.gate.models import Retirement
from scenarios.gate.waivers import checked_reason
from scenarios.guards.fitting import fitting_tests, term_of
from scenarios.library.models.scenarios import Scenario
from scenarios.library.saving import set_archived
from scenarios.text import quoted


def bugs_guarded_by(guard: CheckName) -> list[Bug]:
    if guard.type == SCENARIO:
        bugs = Bug.objects.filter(scenarios__slug=guard.name, scenarios__archived=False)
    elif guard.type == TEST:
        bugs = Bug.objects.filter(terms__kind=BugTerm.Kind.TEST, terms__value=term_of(guard.name))
    else:
        raise InputError(f"a guard is a {SCENARIO} or a {TEST}")
    return list(bugs.order_by("pk"))


@transaction.atomic
def retire(guard: CheckName, reason: str, actor: Actor, replacement: str = "") -> Retirement:
    """Retire a guard.

    A test leaves its bugs' records, and a scenario is archived. If it still runs and fails, it still blocks.
    """
    actor.require_person("retire a guard")
    reason = checked_reason(reason)
    successor = _successor(replacement.strip(), guard)
    slugs = [each.name for each in (guard, successor) if each and each.type == SCENARIO]
    scenarios = list(Scenario.objects.filter(slug__in=slugs).order_by("pk"))
    bugs = bugs_guarded_by(guard)
    if not bugs:
        raise NotFoundError(f"the {guard.type} {quoted(guard.name)} guards no bug; it may have been retired already")

    for bug in bugs:
        _change_guards(bug, guard, successor, actor)
        log_event(bug, actor, "retired a guard", new=f"{guard.name}: {reason}")
    for scenario in scenarios:
        if CheckName(SCENARIO, scenario.slug) == guard:
            set_archived(scenario, True)
    answer_changed.send(None)
    return Retirement.objects.create(
        type=guard.type,
        name=guard.name,
        replacement=replacement.strip(),
        bug_ids=[bug.public_id for bug in bugs],
        reason=reason,
        author=actor.name,
    )


def _successor(name: str, guard: CheckName) -> CheckName | None:
    """Find the guard that replaces a retired one.

    It has to be known, since a mistyped name would never run and so never be due.
    """
    if not name:
        return None
    if term_of(name) == term_of(guard.name):
        raise InputError("a guard cannot replace itself")
    if fitting_tests([name])[name]:
        return CheckName(TEST, name)
    scenario = Scenario.objects.filter(slug__iexact=name, archived=False).first()
    if scenario is None:
        raise InputError(f"no result names a test {quoted(name)}, and no scenario is called so")
    return CheckName(SCENARIO, scenario.slug)


def _change_guards(bug: Bug, guard: CheckName, successor: CheckName | None, actor: Actor) -> None:
    tests: Sequence[str] = draft_of(bug).values.get("tests", [])
    changes: dict[str, object] = {}
    if guard.type == TEST:
        changes["tests"] = tests = [name for name in tests if term_of(name) != term_of(guard.name)]
    if successor and successor.type == SCENARIO:
        changes["scenarios"] = sorted({*scenario_slugs(bug), successor.name})
    elif successor and term_of(successor.name) not in map(term_of, tests):
        changes["tests"] = [*tests, successor.name]
    edit_bug(bug, changes, actor)
