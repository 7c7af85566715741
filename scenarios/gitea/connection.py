"""The connection test. It changes nothing in Gitea."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from scenarios.gitea.client import Client
from scenarios.gitea.config import Config
from scenarios.gitea.errors import Cause, GiteaError
from scenarios.text import counted


@dataclass(frozen=True)
class Finding:
    name: str
    outcome: Literal["passed", "failed", "untested"]
    message: str = ""


_ORDER = [Cause.ADDRESS, Cause.TOKEN, Cause.REPOSITORY, Cause.SCOPE, Cause.WRITE_ACCESS]


def check_connection(config: Config, check_identity: Callable[[int | None], None] | None = None) -> list[Finding]:
    """Check the address, token, repository, scope and write access, with a finding for each up to the first fault.

    `check_identity` is given the repository's id, and raises if the sync would stop at it.
    """
    # Only what an answer has proved.
    passed: dict[Cause, str] = {}
    with Client(config) as client:
        try:
            passed[Cause.ADDRESS] = f"Gitea {client.version()} answers."
            overview = client.overview()
            passed[Cause.TOKEN] = "Gitea accepts it."
            if check_identity:
                check_identity(overview.repository_id or client.repository_id())
            issues = f"{client.repository} has {counted(overview.count, 'issue')}."
            passed[Cause.REPOSITORY] = f"{issues} {rename_notice(config.repository, client.repository)}".strip()
            client.check_writable("labels")
            client.check_writable("issues")
            passed[Cause.SCOPE] = f"The token has write:issue. {_what_more_scope_adds(client)}"
            passed[Cause.WRITE_ACCESS] = "Its account may change issues."
        except GiteaError as error:
            return _findings(passed | _proved_by(error, passed), error)
    return _findings(passed, None)


def _proved_by(error: GiteaError, passed: dict[Cause, str]) -> dict[Cause, str]:
    """List the checks that a refusal shows to have passed.

    Gitea checks the token, then its scope, then the account's access. A refusal vouches for what came before.
    """
    proved = {}
    if error.cause == Cause.TOKEN and Cause.ADDRESS not in passed:
        proved[Cause.ADDRESS] = "Gitea answers."
    if error.cause in (Cause.REPOSITORY, Cause.SCOPE):
        proved[Cause.TOKEN] = "Gitea accepts it."
    if error.cause in (Cause.WRITE_ACCESS, Cause.ARCHIVED) and Cause.REPOSITORY in passed:
        proved[Cause.SCOPE] = "The token has write:issue."
    return proved


def _what_more_scope_adds(client: Client) -> str:
    refused = _refusal(client.check_statuses_writable)
    if refused is None:
        return "It also has write:repository, so commits get their statuses, and scenarios can be proposed to git."
    if refused.cause != Cause.SCOPE:
        return "Commits get no statuses, since its account may not write to the repository's code."
    statuses = "With write:repository, commits would get statuses, which a protected branch can require."
    if _refusal(lambda: client.commits_from("HEAD", 1)) is None:
        return f"It also has read:repository. {statuses}"
    return f"{statuses} That, or read:repository, would also find a push's pull request and fill in shallow histories."


def _refusal(ask: Callable[[], object]) -> GiteaError | None:
    try:
        ask()
    except GiteaError as error:
        if error.stops_the_pass:
            raise
        return error
    return None


def rename_notice(configured: str, present: str) -> str:
    if present.casefold() in ("", configured.casefold()):
        return ""
    return (
        f"{configured} was renamed or moved to {present}. "
        "The sync follows it for now; set XCEWEB_GITEA_REPO to the new name."
    )


def _findings(passed: dict[Cause, str], error: GiteaError | None) -> list[Finding]:
    fault = None
    if error:
        fault = _where(error, passed)
    findings = []
    for cause in _ORDER:
        if cause == fault:
            findings.append(Finding(cause.capitalize(), "failed", str(error)))
        elif cause in passed:
            findings.append(Finding(cause.capitalize(), "passed", passed[cause]))
        else:
            findings.append(Finding(cause.capitalize(), "untested"))
    return findings


def _where(error: GiteaError, passed: dict[Cause, str]) -> Cause:
    """Say which check an error belongs to. An error that names no cause is laid at the step that was being tried."""
    if error.cause in (Cause.ADDRESS, Cause.TOKEN, Cause.REPOSITORY, Cause.SCOPE):
        return error.cause
    if Cause.REPOSITORY in passed:
        return Cause.WRITE_ACCESS
    if Cause.ADDRESS in passed:
        return Cause.REPOSITORY
    return Cause.ADDRESS
