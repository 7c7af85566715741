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


@dataclass(frozen=True)
class Rules:
    """`ignore` drops log lines. `errors` tell that a step which nobody judges did not happen."""

    prompt: str = "(sim) "
    masks: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    errors: tuple[str, ...] = USUAL_ERRORS

    def with_scenario(self, document: Document) -> "Rules":
        """Its masks and ignored lines add to the project's. Its errors take their place."""
        errors = self.errors
        if document.errors is not None:
            errors = document.errors
        return replace(self, masks=self.masks + document.masks, ignore=self.ignore + document.ignore, errors=errors)

    def ignores(self, line: str) -> bool:
        return any_matches(self.ignore, line)

    def as_json(self) -> dict[str, Any]:
        """Only what is not as usual."""
        return {key: value for key, value in asdict(self).items() if value != getattr(USUAL_RULES, key)}

    @classmethod
    def from_json(cls, given: dict[str, Any]) -> "Rules":
        """Checks what it is given, which may be a project's file or a request. Other keys are passed over."""
        rules = cls()
        if "prompt" in given:
            if not isinstance(given["prompt"], str):
                raise InputError("`prompt` must be text in quotes")
            rules = replace(rules, prompt=read_prompt(given["prompt"]))
        patterns = {key: _patterns(key, given[key]) for key in ("masks", "ignore", "errors") if key in given}
        return replace(rules, **patterns)  # type: ignore[arg-type]


USUAL_RULES = Rules()


def _patterns(key: str, texts: object) -> tuple[str, ...]:
    if isinstance(texts, str):
        texts = [texts]
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"`{key}` must be a list of regular expressions in quotes")
    return tuple(read_pattern(text) for text in texts)
