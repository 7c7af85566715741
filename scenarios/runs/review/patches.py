"""Accepted differences as a patch for the scenario files. Nothing that is stored changes."""

import re
from collections.abc import Iterable, Iterator
from difflib import unified_diff

from scenarios.cluster import Step
from scenarios.errors import InputError, RefusedError, StaleError
from scenarios.library.snapshots import load_document
from scenarios.readers.scenario_edits import with_updated_steps
from scenarios.readers.scenario_file import read_scenario
from scenarios.runs.models.runs import Run
from scenarios.runs.review.differences import Group, Occurrence
from scenarios.runs.review.sources import Source, source_of
from scenarios.runs.running.outputs import outputs_of_steps
from scenarios.verification.accepting import updated_step
from scenarios.verification.difference_index import short_key

_BYTE_ORDER_MARK = "\ufeff"


def key_of_all(groups: list[Group]) -> str:
    """Make one key that stands for just these groups, since an address cannot hold thousands."""
    return short_key([group.key for group in groups if group.acceptable])


def patch_for_groups(groups: list[Group], keys: set[str]) -> str:
    """Write the patch that accepts the groups with these keys."""
    if key_of_all(groups) in keys:
        keys = {group.key for group in groups if group.acceptable}
    if not keys:
        raise InputError("accept at least one difference first")
    chosen = [group for group in groups if group.key in keys and group.acceptable]
    if len(chosen) < len(keys):
        raise StaleError("this build's runs have changed meanwhile; look at them again")
    return patch_for(occurrence for group in chosen for occurrence in group.acceptable)


def patch_for(accepted: Iterable[Occurrence]) -> str:
    """Write a patch that accepts differences, for `git apply` in the checkout that the runs came from."""
    places: dict[Run, list[int]] = {}
    for occurrence in accepted:
        if occurrence.step:
            places.setdefault(occurrence.run, []).append(occurrence.step - 1)

    files: dict[str, tuple[Source, dict[int, Step]]] = {}
    for run, steps in places.items():
        source, updated = _accepted_in(run, steps)
        first, together = files.setdefault(source.path, (source, {}))
        if first != source or any(together.get(place, step) != step for place, step in updated.items()):
            raise RefusedError(f"two runs would change {source.path} in different ways; accept only one's differences")
        together.update(updated)

    lines: list[str] = []
    for path in sorted(files):
        lines += _diff(*files[path])
    return "".join(lines)


def _accepted_in(run: Run, places: list[int]) -> tuple[Source, dict[int, Step]]:
    source, document = source_of(run), load_document(run.version, workers=())
    if source is None or read_scenario(source.text.removeprefix(_BYTE_ORDER_MARK)).steps != document.steps:
        raise RefusedError(f"the file that came with the run of {document.slug} is not the one that judged it")
    outputs, capture = outputs_of_steps(document, run.capture)
    if max(places) >= len(outputs):
        raise RefusedError(f"the run of {document.slug} has no whole output for step {max(places) + 1}")
    return source, {place: updated_step(document.steps[place], outputs[place], capture) for place in places}


def _diff(source: Source, updated: dict[int, Step]) -> Iterator[str]:
    summary = ""
    if source.text.startswith(_BYTE_ORDER_MARK):
        summary = _BYTE_ORDER_MARK
    try:
        edited = summary + with_updated_steps(source.text.removeprefix(summary), updated)
    except RefusedError as error:
        raise RefusedError(f"{source.path} cannot be patched: {error}") from None
    if edited == source.text:
        return
    old, new = _name(f"a/{source.path}"), _name(f"b/{source.path}")
    yield f"diff --git {old} {new}\n"
    for line in unified_diff(_lines(source.text), _lines(edited), old, new):
        yield line
        if not line.endswith("\n"):
            yield "\n\\ No newline at end of file\n"


def _lines(text: str) -> list[str]:
    """Split a text into lines as git does, only at line feeds."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _name(path: str) -> str:
    if not re.search(r'[ "\\]', path):
        return path
    return '"' + re.sub(r'["\\]', r"\\\g<0>", path) + '"'
