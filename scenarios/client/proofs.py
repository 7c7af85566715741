"""Proofs on their way to being kept, and what is kept already."""

from pydantic import BaseModel, Field

from scenarios.proving.proofs import Commit, Proof

MOST_PROOFS = 200
MOST_FILES = 5000


class KeptProofs(BaseModel):
    items: list[Proof] = Field(description="One for each bug and variant, without what its guards printed")
    fixed_by: dict[str, str] = Field(description="By bug, the commit that a person has named as its fix")


class PullProofs(BaseModel):
    """The proofs of the bugs that a pull request says it fixes. They are reported, and change no bug."""

    commit: Commit = Field(description="The pull request's head")
    variant: str = Field(default="", max_length=200)
    proofs: list[Proof] = Field(default=[], max_length=MOST_PROOFS)
    files: list[str] = Field(default=[], max_length=MOST_FILES, description="The paths that it changes")
