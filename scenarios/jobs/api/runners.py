"""The runners, and the two calls that `xceweb runner` makes."""

from datetime import datetime

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Router, Schema

from scenarios.client.jobs import JobReport, Orders, RunnerPoll
from scenarios.core.api import PROBLEMS, actor_of
from scenarios.jobs.dispatch import answer_poll
from scenarios.jobs.models import Runner
from scenarios.jobs.reports import take_report
from scenarios.jobs.starting import get_job

router = Router()


class RunnerOut(Schema):
    name: str
    account: str
    is_online: bool
    is_sandboxed: bool
    slots: int
    variants: list[str]
    last_seen: datetime


class ReportReceipt(Schema):
    taken: bool


@router.get("/runners", response={200: list[RunnerOut], **PROBLEMS})
def list_runners(request: HttpRequest) -> QuerySet[Runner]:
    """List every runner that has called."""
    return Runner.objects.order_by("name")


@router.post("/runners/poll", response={200: Orders, **PROBLEMS})
def poll(request: HttpRequest, sent: RunnerPoll) -> Orders:
    """Take a poll from `xceweb runner`, and tell it what to start, type and stop."""
    return answer_poll(sent, actor_of(request))


@router.post("/jobs/{number}/reports", response={200: ReportReceipt, **PROBLEMS})
def report(request: HttpRequest, number: int, sent: JobReport) -> dict[str, bool]:
    """Take a report from `xceweb runner` on how a job is going."""
    return {"taken": take_report(get_job(number), sent, actor_of(request))}
