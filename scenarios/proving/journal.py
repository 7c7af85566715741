"""The proofs of a call that was stopped, from which the next one goes on. They lie in git's own folder."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from scenarios.git.program import ask_lines
from scenarios.proving.bugs import FixedBug
from scenarios.proving.proofs import Fix, Proof
from scenarios.runner.project import Project


class Journal:
    """Keeps finished proofs, so that a call that was stopped can go on.

    A proof is taken from it only for the same guards, fixes and settings. It may fail to be written.
    """

    def __init__(self, top: Path, variants: Sequence[Project]) -> None:
        self._path = Path(ask_lines(top, "rev-parse", "--absolute-git-dir")[0], "xceweb-prove")
        self._settings = repr(variants)
        self._entries: dict[str, str] = {}
        with suppress(OSError):
            for line in self._path.read_text("utf-8", "replace").split("\n"):
                key, _, proof = line.partition(" ")
                self._entries[key] = proof

    def _key(self, bug: FixedBug, fixes: Sequence[Fix]) -> str:
        facts = (self._settings, bug.id, bug.digests, bug.tests, bug.test_digests, bug.absent_scenarios, fixes)
        return hashlib.sha256(repr(facts).encode(errors="replace")).hexdigest()

    def find(self, bug: FixedBug, fixes: Sequence[Fix]) -> Proof | None:
        try:
            return Proof.model_validate_json(self._entries[self._key(bug, fixes)])
        except (KeyError, ValidationError):  # Its last line may be cut short.
            return None

    def add(self, bug: FixedBug, fixes: Sequence[Fix], proof: Proof) -> None:
        with suppress(OSError), self._path.open("a", encoding="utf-8") as file:
            file.write(f"\n{self._key(bug, fixes)} {proof.model_dump_json()}")

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()
