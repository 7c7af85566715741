"""Storing what the readers made of a set of files. One bad file does not stop the others."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath

from scenarios.errors import InputError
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
    sources: dict[str, str] = {}
    for reading in readings:
        if isinstance(reading, InputError):
            report.errors.append(reading)
        elif first := sources.get(slug := reading.document.slug.lower()):
            reason = f"{first} has just been stored as {slug}; give each scenario its own slug"
            report.errors.append(InputError(reason, source=reading.source))
        else:
            sources[slug] = reading.source
            saved = save_scenario(reading.document, actor, f"Imported {PurePath(reading.source).name}")
            report.saved.append(saved)
            report.notes += filter(None, [*reading.notes, saved.warning])
    return report
