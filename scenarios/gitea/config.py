"""Which Gitea and repository this site works with."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote

from django.conf import settings

from scenarios.errors import InputError

_ADDRESS = re.compile(r"https?://(\[[0-9a-f:]+\]|[\w.-]+)(:\d{1,5})?(/[\w.~%-]+)*", re.IGNORECASE | re.ASCII)
_FILE = re.compile(r"(?P<path>[^\s:*?~\\]+)(?::(?P<line>[0-9]+)(?:[-:][0-9]+)?)?")
REPOSITORY = r"[\w-][\w.-]*/(?!\.+(?:/|$))[\w.-]+"


@dataclass(frozen=True)
class Config:
    url: str
    repository: str
    token: str = field(repr=False)

    def issue_url(self, number: int) -> str:
        return f"{self.url}/{self.repository}/issues/{number}"

    def pull_url(self, number: int) -> str:
        return self.page_url(f"pulls/{number}")

    def page_url(self, path: str) -> str:
        return f"{self.url}/{self.repository}/{quote(path)}"

    def file_url(self, path: str, branch: str) -> str:
        """Return Gitea's address for a path from the repository's root, perhaps with a line as in `sim.c:120`.

        It is "" for any other text.
        """
        found = _FILE.fullmatch(path.removeprefix("./"))
        if not found or {"", ".", ".."} & set(found["path"].rstrip("/").split("/")):
            return ""
        url = self.page_url(f"src/branch/{branch}/{found['path']}")
        if found["line"]:
            url += f"#L{found['line']}"
        return url


def require_config() -> Config:
    """Return the checked settings, or raise.

    No message quotes one, since a secret may have been put in the wrong place.
    """
    url, repository, token = (
        value.strip() for value in (settings.GITEA_URL, settings.GITEA_REPO, settings.GITEA_TOKEN)
    )
    given = {"XCEWEB_GITEA_URL": url, "XCEWEB_GITEA_REPO": repository, "XCEWEB_GITEA_TOKEN": token}
    missing = [name for name, value in given.items() if not value]
    if missing:
        raise InputError(f"Gitea is not configured: set {', '.join(missing)}.")
    url, repository = url.rstrip("/"), repository.strip("/")
    if not _ADDRESS.fullmatch(url):
        raise InputError(
            "XCEWEB_GITEA_URL must be the address of Gitea's front page, starting with http:// or https://, "
            "with no user name, password or query in it."
        )
    if not re.fullmatch(REPOSITORY, repository, re.ASCII):
        raise InputError("XCEWEB_GITEA_REPO must have the form owner/name.")
    if not re.fullmatch(r"[\w.~+/=-]+", token, re.ASCII):
        raise InputError("XCEWEB_GITEA_TOKEN holds a character that no token has, such as a space or quote.")
    return Config(url, repository, token)


def current_config() -> Config | None:
    """Return the settings, or None where Gitea is not usable. The rest of the site then does without it."""
    try:
        return require_config()
    except InputError:
        return None
