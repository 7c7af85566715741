"""Storing what the readers made of a set of files. One bad file does not stop the others."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath

from scenarios.errors import InputError
from scenarios.models import ScenarioVersion
from scenarios.readers.formats import Reading
from scenarios.services.actor import Actor
from scenarios.services.scenarios import Saved, save_scenario


@dataclass
class Report:
    saved: list[Saved] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)


def import_readings(readings: Iterable[Reading | InputError], actor: Actor) -> Report:
    report = Report()
    for reading in readings:
        if isinstance(reading, InputError):
            report.errors.append(reading)
        elif reason := _clash(reading, report.saved):
            report.errors.append(InputError(reason, source=reading.source))
        else:
            saved = save_scenario(reading.document, actor, _note(reading))
            report.saved.append(saved)
            report.notes += filter(None, [*reading.notes, *saved.warnings])
    return report


def _note(reading: Reading) -> str:
    return f"Imported {PurePath(reading.source).name}"


def _clash(reading: Reading, earlier: list[Saved]) -> str:
    """A slug that only comes from a file's name may not replace a scenario that came from elsewhere."""
    slug = reading.document.slug
    if any(saved.scenario.slug.lower() == slug.lower() for saved in earlier):
        return f"another of these files has just been stored as {slug}; give each scenario its own slug"
    first = ScenarioVersion.objects.filter(scenario__slug__iexact=slug, number=1)
    if reading.slug_is_guessed and first.exclude(note=_note(reading)).exists():
        return f"there is a scenario called {slug} already; give another slug, or give that one to replace it"
    return ""
