"""Encrypting a console's line while it waits, since only the program that gets it can tell whether it is a password.

Overwriting it later would not do: a database keeps old rows in its log and its free pages.
"""

import base64
import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from scenarios.errors import InputError

_SEALED = "sealed"


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("console line", "", algorithm="sha256").digest()))


def sealed(typed: dict[str, Any]) -> dict[str, Any]:
    return {_SEALED: _cipher().encrypt(json.dumps(typed).encode()).decode()}


def unsealed(typed: dict[str, Any]) -> dict[str, Any]:
    """Return a stored line as it was typed, whether or not it is still sealed."""
    if _SEALED not in typed:
        return typed
    try:
        return dict(json.loads(_cipher().decrypt(typed[_SEALED])))
    except InvalidToken:
        mend = "start the runner with --server, or give it the server's XCEWEB_SECRET_KEY"
        raise InputError(f"a typed line was encrypted with another secret key; {mend}") from None
