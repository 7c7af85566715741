"""The connection test. It changes nothing in Gitea."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from scenarios.gitea.client import Client
from scenarios.gitea.config import Config
from scenarios.gitea.errors import Cause, GiteaError


@dataclass(frozen=True)
class Finding:
    name: str
    outcome: Literal["passed", "failed", "untested"]
    message: str = ""


def check_connection(config: Config) -> list[Finding]:
    """One finding each for the address, token, repository, scope and write access, up to the first fault."""
    with Client(config) as client:
        passed = {Cause.ADDRESS: "Gitea answers.", Cause.TOKEN: "Gitea accepts it."}
        try:
            passed[Cause.ADDRESS] = f"Gitea {client.version()} answers."
            count = client.overview().count
            passed[Cause.REPOSITORY] = (
                f"{client.repository} has {count:,} issue{'s' * (count != 1)}. "
                + rename_notice(config.repository, client.repository)
            ).strip()
            client.check_writable("labels")
            client.check_writable("issues")
            passed[Cause.SCOPE] = f"The token has write:issue. {_what_more_scope_adds(client)}"
        except GiteaError as error:
            return _findings(passed, error)
        return _findings(passed, None)


def _what_more_scope_adds(client: Client) -> str:
    refused = _refusal(client.check_statuses_writable)
    if refused is None:
        return "It also has write:repository, so commits get their statuses."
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
    passed = {
        Cause.SCOPE: "The token has write:issue.",
        Cause.WRITE_ACCESS: "Its account may change issues.",
        **passed,
    }
    order = [Cause.ADDRESS, Cause.TOKEN, Cause.REPOSITORY, Cause.SCOPE, Cause.WRITE_ACCESS]
    fault = len(order)
    if error:
        reached = Cause.WRITE_ACCESS if Cause.REPOSITORY in passed else Cause.REPOSITORY
        fault = order.index(error.cause if error.cause in (*order[:4], reached) else reached)
    return [
        Finding(cause.capitalize(), "failed", str(error))
        if index == fault
        else Finding(cause.capitalize(), "passed", passed[cause])
        if index < fault and cause in passed
        else Finding(cause.capitalize(), "untested")
        for index, cause in enumerate(order)
    ]
