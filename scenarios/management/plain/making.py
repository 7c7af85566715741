"""Building, as a person at a terminal sees it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from scenarios.errors import RefusedError
from scenarios.management.plain.common import ending_tidily
from scenarios.management.plain.console import Console
from scenarios.runner.project import Project
from scenarios.runner.variants import variant_key

if TYPE_CHECKING:
    from scenarios.proving.bench import Hooks


def built_project(project: Project, options: Mapping[str, Any], console: Console) -> Project:
    """Build the variant that the flags name, unless they say that it is built, and return its settings."""
    is_built = options["no_make"] or options["exec"] is not None or options["commit"]
    is_declared = variant_key(options["variant"] or "") in [each.variant for each in project.variants]
    # Where nothing is built, any name may label the runs. Otherwise the default build would pass for that variant.
    if is_declared or (project.make and not is_built):
        project = project.as_variant(options["variant"])
    if is_built or not project.make:
        return project

    from scenarios.runner.building import make

    with ending_tidily(), console.status(f"Building: {project.make}") as show:
        outcome = make(project, show)
    if not outcome.succeeded:
        console.warn(outcome.tail(40))
        raise RefusedError(f"the build failed ({outcome.ending}), so nothing was run: {project.make}")
    return project


@contextmanager
def watched_hooks(console: Console, position: Callable[[], str] | None = None) -> Iterator["Hooks"]:
    """Yield hooks that show a bench's current step, and the last line of its output, beside a spinner.

    Work that knows its `position`, such as "3 of 50", also leaves a line for each build in a log.
    """
    from scenarios.proving.bench import Hooks

    current = ""

    def on_step(step: str) -> None:
        nonlocal current
        current = f"[{position()}] {step}" if position else step
        show(current)
        if position and not console.is_watched and step.startswith("Building"):
            console.warn(current)

    with console.status("") as show:
        yield Hooks(on_step=on_step, on_line=lambda line: show(f"{current}: {line}"))
