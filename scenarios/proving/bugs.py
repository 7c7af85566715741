"""The bugs of a checkout, each with its guards and with what its record says of its fix."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from scenarios.cluster import Document
from scenarios.errors import InputError
from scenarios.readers.scenario_writer import write_scenario
from scenarios.records import ids
from scenarios.records.buglog import read_buglog
from scenarios.records.fields import Record, Values
from scenarios.records.markdown import NotARecordError, read_markdown
from scenarios.runner.project import Project
from scenarios.runner.suite import SuiteScenario
from scenarios.text import decode, read_file


@dataclass(frozen=True)
class FixedBug:
    """A bug whose fix is to be proven.

    `issue` is its number in Gitea. Its record may list `absent_scenarios`, of which the checkout has no file.
    """

    id: str
    fixed_by: str = ""
    issue: int | None = None
    scenarios: tuple[SuiteScenario, ...] = ()
    tests: tuple[str, ...] = ()
    absent_scenarios: tuple[str, ...] = ()
    status: str = "fixed"
    test_digests: Mapping[str, str] = field(default_factory=dict, hash=False)

    @property
    def key(self) -> str:
        return ids.key_of(self.id)

    @property
    def has_guard(self) -> bool:
        return bool(self.scenarios or self.tests or self.absent_scenarios)

    @cached_property
    def digests(self) -> dict[str, str]:
        """Digest each of the bug's scenarios, by slug, to tell whether it has been edited."""
        documents = [entry.loaded() for entry in self.scenarios]
        return {each.slug: ids.digest(write_scenario(each) + repr(each.files)) for each in documents}


def read_bugs(
    project: Project, entries: Sequence[SuiteScenario], warn: Callable[[str], None] = lambda _: None
) -> dict[str, FixedBug]:
    """Return, by key, every bug that has a record or that one of the scenarios names."""
    records: dict[str, tuple[str, Values]] = {}
    for record in _records(project.bugs, warn):
        records.setdefault(ids.key_of(record.id), (record.id, record.values))
    naming: dict[str, dict[str, SuiteScenario]] = defaultdict(dict)
    for entry in entries:
        for name in _named_by(entry.document):
            records.setdefault(ids.key_of(name), (name, {}))
            naming[ids.key_of(name)][entry.document.slug.casefold()] = entry
    by_slug = {entry.document.slug.casefold(): entry for entry in entries}

    bugs = {}
    for key, (public_id, values) in sorted(records.items(), key=lambda item: ids.sort_key(item[0])):
        listed = [slug for slug in map(str.casefold, values.get("scenarios", ())) if slug not in naming[key]]
        linked = [_also_for(by_slug[slug], public_id) for slug in listed if slug in by_slug]
        bugs[key] = FixedBug(
            id=public_id,
            fixed_by=values.get("fixed_by", ""),
            issue=values.get("gitea_issue"),
            scenarios=(*naming[key].values(), *linked),
            tests=tuple(values.get("tests", ())),
            absent_scenarios=tuple(slug for slug in listed if slug not in by_slug),
            status=values.get("status", ""),
        )
    return bugs


def _named_by(document: Document) -> Iterator[str]:
    yield from document.bugs
    yield from (step.bug for step in document.steps if step.bug)
    yield from (check.bug for check in document.checks if check.bug)


def _also_for(entry: SuiteScenario, bug: str) -> SuiteScenario:
    return replace(entry, document=replace(entry.document, bugs=(*entry.document.bugs, bug)))


def _records(place: Path | None, warn: Callable[[str], None]) -> Iterator[Record]:
    """Read the Markdown records, and then the logs that they may have been migrated from."""
    if place is None:
        return
    paths = [place] if place.is_file() else sorted(place.rglob("*"), key=lambda path: (path.suffix == ".json", path))
    for path in paths:
        try:
            if path.suffix.lower() in (".md", ".markdown") and path.is_file():
                yield read_markdown(decode(read_file(path), str(path)), path.name)
            elif path.name.lower() == "buglog.json":
                yield from read_buglog(decode(read_file(path), str(path)))
        except NotARecordError:
            continue
        except InputError as error:
            warn(f"{path} is left out: {error.reason}")
