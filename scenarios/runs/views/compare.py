"""Before and after."""

from django.http import HttpResponse, QueryDict
from django.views.decorators.http import require_safe

from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request
from scenarios.formatters.commands import ALL, Command, View, parse_command
from scenarios.formatters.known_bugs import Quirk
from scenarios.formatters.quirks import EXPECTED, QUIRKS, quirk_for
from scenarios.library.comparison import SHOWN_WORKERS
from scenarios.library.listings import LinkedBug, linked_bugs
from scenarios.library.snapshots import worker_rows
from scenarios.library.views.viewing import Viewing
from scenarios.runs.comparison import compare_fix, compare_revisions

OLDEST = next(iter(QUIRKS.values())).before


def _commands(viewing: Viewing, chosen: Command) -> list[str]:
    workers = list(worker_rows(viewing.version).values_list("name", flat=True)[:SHOWN_WORKERS])
    resources = list(viewing.frame.definitions_by_name)
    commands = []
    for view, names in ((View.WORKER, workers), (View.RESOURCE, resources), (View.TRACE, workers)):
        commands.append(Command(view, ALL))
        commands += [Command.about(view, name) for name in names]
    if chosen not in commands:
        commands.append(chosen)
    return [str(command) for command in commands]


def _bug_on_show(bugs: list[LinkedBug], asked: str) -> LinkedBug | None:
    """Choose the bug to show: the one that is asked for, or else the first whose fix we can draw, or else the first."""
    named = [each for each in bugs if each.name.casefold() == asked.casefold()]
    known = [each for each in bugs if quirk_for(each.name)]
    candidates = named or known or bugs
    if candidates:
        return candidates[0]
    return None


def _asked_for(query: QueryDict, quirk: Quirk | None) -> tuple[Command, str, str]:
    """The view, and the revisions before and after. What the address leaves open comes from the bug."""
    command, before, after = "info worker all", OLDEST, EXPECTED
    if quirk:
        command, before, after = quirk.command, quirk.before, quirk.after
    return (
        parse_command(query.get("command") or command),
        query.get("before", "").lower() or before,
        query.get("after", "").lower() or after,
    )


@reader_view
@require_safe
def compare(request: Request, slug: str) -> HttpResponse:
    viewing, query = Viewing.of(request, slug), request.GET
    version = viewing.version
    bugs = linked_bugs([version])[version.pk]
    linked = _bug_on_show(bugs, query.get("bug", ""))
    quirk = quirk_for(linked.name) if linked else None
    command, before, after = _asked_for(query, quirk)

    # A real failure is shown where there is one, unless revisions were asked for.
    by_revisions = any(name in query for name in ("command", "before", "after"))
    captured = None
    if linked and linked.bug and not by_revisions:
        captured = compare_fix(version, linked.bug)
    if captured and not captured.is_real:
        captured, by_revisions = None, True  # No run has failed, so a known bug is shown by its revisions.

    lists_workers = command.target == ALL and command.view is not View.RESOURCE
    context = {
        "bugs": bugs,
        "linked": linked,
        "captured": captured,
        "lacks_capture": linked and not captured and not by_revisions,
        "comparison": captured or compare_revisions(version, command, viewing.units, before, after),
        "commands": _commands(viewing, command),
        "cut_to": SHOWN_WORKERS if lists_workers and version.worker_count > SHOWN_WORKERS else None,
    }
    return viewing.render("runs/compare.html", context)
