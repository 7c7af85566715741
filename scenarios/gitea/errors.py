"""Why Gitea did not do what was asked, in words that name the mend."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

import httpx

from scenarios.errors import RefusedError
from scenarios.gitea.config import Config
from scenarios.text import printable

# What Gitea answers to every request of an account that may not sign in.
_BARRED = re.compile("prohibited from signing in|account is not activated|must change your password")


class Cause(StrEnum):
    ADDRESS = "address"
    TOKEN = "token"
    SCOPE = "scope"
    REPOSITORY = "repository"
    WRITE_ACCESS = "write access"
    ARCHIVED = "archived"
    TAKEN_OVER = "taken over"
    OTHER = "other"


class GiteaError(RefusedError):
    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause

    @property
    def stops_the_pass(self) -> bool:
        """Whether every other request would fail in the same way."""
        return self.cause in (Cause.ADDRESS, Cause.TOKEN, Cause.REPOSITORY, Cause.TAKEN_OVER)


@contextmanager
def if_allowed() -> Iterator[None]:
    """Pass over what needs more than the right to write issues, which is all that a token must have."""
    try:
        yield
    except GiteaError as error:
        if error.cause not in (Cause.SCOPE, Cause.WRITE_ACCESS):
            raise


def unreachable(config: Config, error: Exception) -> GiteaError:
    if isinstance(error, httpx.TimeoutException):
        reason = "it took too long"
    else:
        reason = re.sub(r"^\[Errno \S+ ", "", _safe(config, str(error))).rstrip(".")
    return GiteaError(
        Cause.ADDRESS,
        f"Gitea cannot be reached at {config.url} ({reason}). "
        "Check that it is running, and that XCEWEB_GITEA_URL is its address.",
    )


def not_gitea(config: Config) -> GiteaError:
    return GiteaError(
        Cause.ADDRESS,
        f"What answers at {config.url} is not Gitea's API. Set XCEWEB_GITEA_URL to the address of "
        "Gitea's front page, with its sub-path if it has one.",
    )


def refusal(config: Config, answer: httpx.Response) -> GiteaError:
    try:
        said = _safe(config, str(answer.json()["message"]))
    except (ValueError, KeyError, TypeError):
        said = ""
    match answer.status_code:
        case 301 | 302 | 303 | 307 | 308:
            target = _safe(config, answer.headers.get("Location", "").partition("/api/v1")[0])
            return GiteaError(
                Cause.ADDRESS,
                f"{config.url} redirects to {target or 'another address'}, and the token is sent only to "
                "the configured address. Set XCEWEB_GITEA_URL to the final one.",
            )
        case 401:
            return GiteaError(
                Cause.TOKEN,
                "Gitea rejects the token: it is mistyped or was revoked. Set XCEWEB_GITEA_TOKEN anew.",
            )
        case 403 if _BARRED.search(said):
            return GiteaError(
                Cause.TOKEN,
                f"Gitea has barred the token's account ({said.rstrip('.')}). Have it let in again there, "
                "or set XCEWEB_GITEA_TOKEN to a token of another account.",
            )
        case 403 if "scope" in said:
            return GiteaError(Cause.SCOPE, "The token lacks the write:issue scope. Make a new one that has it.")
        case 403:
            lack = f"The token's account has no write access to the issues of {config.repository}"
            if said:
                lack += f" ({said})"
            return GiteaError(Cause.WRITE_ACCESS, f"{lack}. Make it a collaborator who may write.")
        case 404:
            return GiteaError(Cause.OTHER, "Gitea no longer has the issue, or no longer shows it.")
        case 423:
            return GiteaError(
                Cause.ARCHIVED,
                f"The repository {config.repository} is archived, and takes no new issues or comments.",
            )
        case 502 | 503 | 504:
            return unreachable(config, Exception(f"its proxy answers {answer.status_code}"))
    return GiteaError(Cause.OTHER, f"Gitea answered {answer.status_code}: {said or answer.reason_phrase}")


def _safe(config: Config, text: str) -> str:
    """Make someone else's words fit for a page or a log. A server may quote the token back."""
    return printable(text.replace(config.token, "[token]")[:300])
