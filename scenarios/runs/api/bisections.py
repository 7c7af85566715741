"""The answers of `xceweb bisect`."""

from django.http import HttpRequest
from ninja import Router, Schema
from pydantic import Field

from scenarios.core.api import PROBLEMS, actor_of
from scenarios.proving.findings import Finding
from scenarios.runs.running.bisections import keep_finding

router = Router()


class FindingIn(Schema):
    scenario: str = Field(description="Its slug")
    bugs: list[str] = Field(max_length=500)
    commit: str = Field(description="The full id of the first commit between `good` and `bad` on which it fails")
    subject: str = ""
    good: str
    bad: str


class KeptFindingOut(Schema):
    urls: dict[str, str] = Field(description="The page of each bug that has the answer now")
    notes: list[str]


@router.post("/bisections", response={200: KeptFindingOut, **PROBLEMS})
def create_bisection(request: HttpRequest, sent: FindingIn) -> dict[str, object]:
    """Put a first bad commit on bugs. The same answer again adds nothing."""
    return keep_finding(Finding(**sent.model_dump()), actor_of(request))._asdict()
