"""What a commit's xceweb.toml says that the commit owes."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

_Slug = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]{1,200}$")]
_Variant = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]{0,200}$", to_lower=True)]
_Variants = Annotated[list[_Variant], Field(max_length=100)]


class Declaration(BaseModel, frozen=True):
    """What a commit's xceweb.toml says that its builds owe.

    The default variant is "". Null says that the file declares none of a sort, so the commit owes its base's.
    """

    scenarios: Annotated[dict[_Slug, _Variants], Field(max_length=100_000)] | None = Field(
        default=None, description="By slug, the variants that the scenario is limited to, or [] for all"
    )
    variants: _Variants | None = None
    release_only: _Variants = Field(default=[], description="Those of the variants that only a release owes")
    tests: _Variants | None = Field(default=None, description="The variants that have unit tests")

    def scenarios_in(self, variant: str) -> set[str]:
        return {slug for slug, variants in (self.scenarios or {}).items() if not variants or variant in variants}
