"""How a program's output is to be read: the project's word, and a scenario's on top of it."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from scenarios.cluster import Document
from scenarios.errors import InputError
from scenarios.readers.masks import any_matches, read_pattern
from scenarios.readers.steps import read_prompt

USUAL_ERRORS = (
    r"(?i)\b(?:unknown|undefined|unrecogni[sz]ed|invalid|no such) command\b|\bcommand not found\b",
    r"(?i)^\s*usage:",
)
_PATTERN_KEYS = ("masks", "ignore", "errors", "skip_frames")


@dataclass(frozen=True)
class Rules:
    """A project's rules for reading a capture.

    `ignore` tells log lines. `errors` tell that a step which nobody judges did not happen. `other_prompts` end an
    output as `prompt` does. `skip_frames` are functions that only report an error.
    """

    prompt: str = "(sim) "
    masks: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    errors: tuple[str, ...] = USUAL_ERRORS
    other_prompts: tuple[str, ...] = ()
    skip_frames: tuple[str, ...] = ()

    @property
    def prompts(self) -> tuple[str, ...]:
        return (self.prompt, *self.other_prompts)

    def with_prompts(self, given: object) -> "Rules":
        """Return the rules with one prompt, or a list of them, in place of their own."""
        texts = [given] if isinstance(given, str) else given
        if not (isinstance(texts, list | tuple) and texts and all(isinstance(text, str) for text in texts)):
            raise InputError("`prompt` must be text in quotes, or a list of such texts")
        first, *others = map(read_prompt, texts)
        return replace(self, prompt=first, other_prompts=tuple(others))

    def with_scenario(self, document: Document) -> "Rules":
        """Combine the rules with a scenario's own.

        Its masks and ignored lines add to the project's, and its errors take their place.
        """
        errors = self.errors
        if document.errors is not None:
            errors = document.errors
        return replace(self, masks=self.masks + document.masks, ignore=self.ignore + document.ignore, errors=errors)

    def ignores(self, line: str) -> bool:
        return any_matches(self.ignore, line)

    def as_json(self) -> dict[str, Any]:
        """Return what is not as usual, in the form that xceweb.toml gives it."""
        unusual = {key: value for key, value in asdict(self).items() if value != getattr(USUAL_RULES, key)}
        if unusual.pop("other_prompts", None):
            unusual["prompt"] = self.prompts
        return unusual

    @classmethod
    def from_json(cls, given: dict[str, Any]) -> "Rules":
        """Read and check the rules in a project's file or a request. Other keys are passed over."""
        rules = cls()
        if "prompt" in given:
            rules = rules.with_prompts(given["prompt"])
        patterns = {key: _patterns(key, given[key]) for key in _PATTERN_KEYS if key in given}
        return replace(rules, **patterns)  # type: ignore[arg-type]


USUAL_RULES = Rules()


def _patterns(key: str, texts: object) -> tuple[str, ...]:
    if isinstance(texts, str):
        texts = [texts]
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"`{key}` must be a list of regular expressions in quotes")
    return tuple(read_pattern(text) for text in texts)
