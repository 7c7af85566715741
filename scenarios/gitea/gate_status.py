"""The gate's answer as a tagged commit's status in Gitea."""

from scenarios.core.addresses import absolute_url
from scenarios.gate.answer import gate_of
from scenarios.gate.models import GateStatus
from scenarios.gitea.client import Client
from scenarios.gitea.errors import if_allowed
from scenarios.gitea.models.pull_requests import SuiteReport

CONTEXT = "xceweb/gate"
_LONGEST_DESCRIPTION = 250


def send_gate(client: Client, report: SuiteReport) -> str:
    """Says what it did, or "" if there was nothing to do."""
    build = report.suite.build
    gate = gate_of(build)
    state = "failure"
    if gate.ship:
        state = "success"
    status = state, gate.summary[:_LONGEST_DESCRIPTION], absolute_url(gate.url)
    noted = " ".join(status)
    told = GateStatus.objects.filter(build=build)
    if told.filter(sent=noted).exists():
        return ""
    with if_allowed():
        # Gitea answers a status for a commit that it lacks with a bare 500.
        if not client.commits_from(build.commit, 1):
            return ""
        # If the answer is lost, nobody knows which status stands.
        told.delete()
        client.set_status(build.commit, CONTEXT, *status)
        GateStatus.objects.create(build=build, sent=noted)
        return f"set {CONTEXT} to {state}"
    return ""
