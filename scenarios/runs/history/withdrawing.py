"""Withdrawing a run. It is kept, and counts no more."""

from django.db import transaction
from django.db.models import Q

from scenarios.core.actor import Actor
from scenarios.errors import InputError, RefusedError
from scenarios.runs.events import results_sent
from scenarios.runs.history.storing import settle_build
from scenarios.runs.models.history import Withdrawal
from scenarios.runs.models.runs import Outcome, Run
from scenarios.runs.verification_state import bugs_where, refresh_bugs


@transaction.atomic
def withdraw_run(run: Run, reason: str, actor: Actor) -> None:
    actor.require_person("withdraw results")
    if not reason.strip():
        raise InputError("say why the run is withdrawn")
    run.refresh_from_db(fields=["withdrawn"])
    if run.signoffs.exists():
        raise RefusedError("this run is a sign-off's evidence, so it cannot be withdrawn; add another sign-off")
    if run.withdrawn:
        raise RefusedError(f"this run is withdrawn already, by {run.withdrawal.author}")
    Withdrawal.objects.create(run=run, reason=reason.strip(), author=actor.name)
    _set_withdrawn(run, True, actor)


@transaction.atomic
def reinstate_run(run: Run, actor: Actor) -> None:
    actor.require_person("reinstate results")
    run.refresh_from_db(fields=["withdrawn"])
    same = {"suite": run.suite, "version": run.version, "capture": run.capture_id, "expect_fail": run.expect_fail}
    repeat = run.build.runs.filter(withdrawn=False, **same).exclude(pk=run.pk).first()
    if repeat:
        raise RefusedError(f"the same result has been sent again as run {repeat.pk}, which counts already")
    Withdrawal.objects.filter(run=run).delete()
    _set_withdrawn(run, False, actor)


def _set_withdrawn(run: Run, withdrawn: bool, actor: Actor) -> None:
    run.withdrawn = withdrawn
    run.save(update_fields=["withdrawn"])
    changed = settle_build(run.build, {run.scenario_id})
    refresh_bugs(bugs_where(Q(pk__in=Outcome.objects.filter(run__in=[run.pk, *changed]).values("bug"))), actor)
    if not (run.expect_fail or (run.suite and run.suite.is_trial)):
        results_sent.send(run.build)
