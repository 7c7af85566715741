"""What the buttons of the Steps tab do. Each returns the place of the step to go back to, if there is one."""

from collections.abc import Callable
from functools import partial

from scenarios.cluster import Step
from scenarios.core.views.base import Request, actor_of
from scenarios.errors import InputError, NotFoundError
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.readers.capture.steps import read_typing, text_step, typed_commands
from scenarios.readers.rules import Rules
from scenarios.readers.steps import read_typed_line
from scenarios.runs.pastes import project_rules
from scenarios.runs.running import editing
from scenarios.text import read_stream
from scenarios.verification import step_changes


def _number(request: Request, name: str) -> int:
    text = request.POST.get(name, "")
    if not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise InputError(f"the form does not say which {name} is meant")
    return int(text)


def _index(request: Request) -> int:
    return _number(request, "step") - 1


def _steps_in_capture(text: str, rules: Rules) -> list[Step]:
    capture, crash = read_typing(text, "the capture", rules=rules)
    steps = []
    for typed in typed_commands(capture):
        is_fatal = crash is not None and typed.block is capture.blocks[-1]
        if is_fatal:
            steps.append(Step(typed.command))  # A crash is nothing to expect.
        else:
            steps.append(text_step(typed))
    return steps


def _add(request: Request, seen: ScenarioVersion) -> int:
    text = request.POST.get("commands", "")
    rules = project_rules(seen.scenario)
    if rules.prompt.strip() in text:
        steps = _steps_in_capture(text, rules)
    else:
        steps = [Step(read_typed_line(line)) for line in text.splitlines() if line.strip()]
    if not steps:
        raise InputError("type a command, or paste a capture that shows its commands")
    before = None
    if request.POST.get("before"):
        before = _number(request, "before") - 1
    return editing.add_steps(seen, steps, before, actor_of(request))


def _remove(request: Request, seen: ScenarioVersion) -> int:
    return max(editing.replace_step(seen, _index(request), None, actor_of(request)) - 1, 0)


def _move(by: int, request: Request, seen: ScenarioVersion) -> int:
    return editing.move_step(seen, _index(request), by, actor_of(request))


def _accept(request: Request, seen: ScenarioVersion) -> int:
    run = seen.scenario.runs.filter(pk=_number(request, "run")).first()
    if run is None:
        raise NotFoundError("this scenario has no such run")
    return editing.accept_output(seen, _index(request), run, actor_of(request))


def _by_text(change: Callable[[Step, str], Step], request: Request, seen: ScenarioVersion) -> int:
    """Change a step by a text: what was selected or typed, or else the line that was clicked."""
    text = request.POST.get("text", "").strip() or request.POST.get("line", "")
    return editing.amend_step(seen, _index(request), lambda step: change(step, text), actor_of(request))


def _mask(request: Request, seen: ScenarioVersion) -> int:
    line = request.POST.get("line", "")
    return _by_text(lambda step, text: step_changes.masking(step, text, line), request, seen)


def _drop(request: Request, seen: ScenarioVersion) -> int:
    key, _, text = request.POST["drop"].partition(":")
    return editing.amend_step(
        seen, _index(request), lambda step: step_changes.dropping(step, key, text), actor_of(request)
    )


def _store_file(request: Request, seen: ScenarioVersion) -> None:
    upload = request.FILES.get("file")
    if upload is None:
        raise InputError("choose a file first")
    name = request.POST.get("name") or upload.name or ""
    editing.save_file(seen, name, read_stream(upload, name), actor_of(request))


def _remove_file(request: Request, seen: ScenarioVersion) -> None:
    editing.save_file(seen, request.POST.get("name", ""), None, actor_of(request))


_ACTIONS: dict[str, Callable[[Request, ScenarioVersion], int | None]] = {
    "add": _add,
    "remove": _remove,
    "up": partial(_move, -1),
    "down": partial(_move, 1),
    "accept": _accept,
    "require": partial(_by_text, step_changes.requiring),
    "forbid": partial(_by_text, step_changes.forbidding),
    "mask": _mask,
    "store-file": _store_file,
    "remove-file": _remove_file,
}


def act(request: Request, seen: ScenarioVersion) -> int | None:
    if "drop" in request.POST:  # This button's value says what to drop, so it cannot be an `action`.
        return _drop(request, seen)
    action = _ACTIONS.get(request.POST.get("action", ""))
    if action is None:
        raise InputError("the form does not say what to do")
    return action(request, seen)
