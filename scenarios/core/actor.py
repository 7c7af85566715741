"""Who makes a change, and by which way."""

import getpass
from contextlib import suppress
from enum import StrEnum
from typing import NamedTuple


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


def local_actor(via: Via) -> Actor:
    """Whoever typed a command on this machine."""
    with suppress(KeyError, OSError, ImportError):  # An account may have no name, as in a container.
        return Actor(getpass.getuser(), via)
    return Actor("unknown", via)
