"""Who makes a change, and by which way."""

import getpass
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple

from scenarios.errors import ForbiddenError


class Via(StrEnum):
    PAGE = "page"
    API = "api"
    IMPORT = "import"
    COMMAND = "command"
    GITEA = "gitea"
    TO_GITEA = "to-gitea"
    AUTOMATIC = "automatic"


class Actor(NamedTuple):
    name: str
    via: Via
    is_bot: bool = False

    def require_person(self, action: str) -> None:
        """Refuse a bot. Call it first in each change that vouches for a result or sets one aside.

        `action` completes "a bot may not", as "sign off" does.
        """
        if self.is_bot:
            raise ForbiddenError(f"{self.name} is a bot, and a bot may not {action}. Ask an editor to do it.")


def local_actor(via: Via) -> Actor:
    """Return the actor for whoever typed a command on this machine."""
    with suppress(KeyError, OSError, ImportError):  # An account may have no name, as in a container.
        return Actor(getpass.getuser(), via)
    return Actor("unknown", via)
