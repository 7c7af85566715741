"""Acting only on what was shown: a page stamps the facts that a button is about, and the change checks the stamp."""

import hashlib
import json

from scenarios.errors import StaleError


def stamp_of(*facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()[:16]


def require_shown(stamp: str | None, *facts: object, otherwise: str) -> None:
    """Refuse unless `facts`, read under the change's lock, are those that were stamped. A script may send no stamp."""
    if stamp is not None and stamp != stamp_of(*facts):
        raise StaleError(otherwise)
