"""Taking a runner's report of a job. A result is stored with the job's end, so neither comes without the other."""

from dataclasses import replace

from django.db import transaction

from scenarios.client.jobs import JobKind, JobReport, JobState
from scenarios.client.suites import Part, SentRun
from scenarios.core.actor import Actor
from scenarios.errors import InputError
from scenarios.git.provenance import read_commit
from scenarios.guards.proofs import keep_proof
from scenarios.jobs.models import Job
from scenarios.jobs.sealing import unsealed
from scenarios.jobs.starting import documents_of, save_change
from scenarios.readers.rules import Rules
from scenarios.readers.steps import read_program_name, read_typed_line
from scenarios.readers.transcript import Transcript
from scenarios.runs.running.bisections import keep_finding
from scenarios.runs.running.receiving import receive_part

_KEPT_OF_A_LOG = 100_000


@transaction.atomic
def take_report(job: Job, report: JobReport, actor: Actor) -> bool:
    """Return whether it was taken. A repeat is not, nor is one from a runner that the job has been taken from."""
    job.refresh_from_db()
    is_its_runner = job.runner and (job.runner.account, job.runner.name) == (actor.name, report.runner)
    if not (is_its_runner and job.is_active and report.attempt == job.attempt and report.number > job.reports):
        return False
    if report.state in (JobState.WAITING, JobState.CANCELLED):
        raise InputError(f"a runner cannot say that a job is {report.state}")

    job.reports = report.number
    job.log = (job.log + report.log)[-_KEPT_OF_A_LOG:]
    # A job that follows another has its builds already, under the names that people gave.
    if report.builds and [each.commit for each in report.builds] != [each.commit for each in job.builds]:
        job.commits = [each.model_dump() | {"commit": read_commit(each.commit)} for each in report.builds]
    if report.program:
        job.program = read_program_name(report.program)
    if report.rules is not None:
        job.project_rules, job.programs = Rules.from_json(report.rules).as_json(), report.programs
    if report.replies:
        _keep_replies(job, report)
    if report.state:
        job.state, job.note = report.state, report.note
    if report.state is JobState.DONE:
        _keep_result(job, report, actor)
    save_change(job)
    return True


def _keep_replies(job: Job, report: JobReport) -> None:
    if len(report.replies) != len(job.commits):
        raise InputError("a line needs one reply for each build")
    line = job.lines.filter(number=report.line, answer__isnull=True).first()
    if line is None:
        return
    line.answer = [reply.model_dump(mode="json", exclude_defaults=True) for reply in report.replies]
    if line.typed is not None:
        line.typed = unsealed(line.typed)
        if stand_in := next((reply.stand_in for reply in report.replies if reply.stand_in), ""):
            line.typed["run"] = read_typed_line(stand_in)
    line.save(update_fields=["typed", "answer"])


def _keep_result(job: Job, report: JobReport, actor: Actor) -> None:
    if job.kind == JobKind.RUN:
        _keep_runs(job, report, actor)
    elif job.kind == JobKind.PROVE:
        if report.proof is None:
            raise InputError("the job ended with no proof")
        keep_proof(report.proof, actor)
        job.verdict, job.note = report.proof.verdict, report.proof.account
    elif job.kind == JobKind.BISECT:
        if report.finding is None:
            raise InputError("the search ended with no commit")
        if report.finding.bugs:
            keep_finding(report.finding, actor)


def _keep_runs(job: Job, report: JobReport, actor: Actor) -> None:
    """Judge each play against the job's own scenario, and keep it as a trial."""
    documents = documents_of(job)
    if {play.scenario for play in report.plays if not play.is_before} != set(range(len(documents))):
        raise InputError("a run needs a play of each of its scenarios")
    for play in report.plays:
        if play.scenario >= len(documents):
            raise InputError("a play is of none of the job's scenarios")
        transcript = Transcript.from_layout(play.capture, play.layout)
        sent = SentRun(documents[play.scenario], transcript, is_stored=True)
        trial = replace(play.provenance, is_trial=True)
        part = Part(trial, Rules.from_json(play.rules), [sent], expect_fail=play.is_before)
        job.run_ids += [run.pk for run in receive_part(part, actor).runs]
