"""Who makes a change, and by which way."""

from enum import StrEnum
from typing import NamedTuple


class Via(StrEnum):
    PAGE = "page"
    API = "api"
    IMPORT = "import"
    COMMAND = "command"
    GITEA = "gitea"


class Actor(NamedTuple):
    name: str
    via: Via
