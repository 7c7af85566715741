"""Before and after."""

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from scenarios.formatters.commands import ALL, Command, View, parse_command
from scenarios.formatters.quirks import EXPECTED, QUIRKS, quirk_for
from scenarios.services.comparison import SHOWN_WORKERS, compare_fix, compare_revisions
from scenarios.services.listings import linked_bugs
from scenarios.services.snapshots import worker_rows
from scenarios.views.access import reader_view
from scenarios.views.base import Request
from scenarios.views.scenarios.viewing import Viewing

OLDEST = next(iter(QUIRKS.values())).before


def _commands(viewing: Viewing, chosen: Command) -> list[str]:
    workers = [ALL, *worker_rows(viewing.version).values_list("name", flat=True)[:SHOWN_WORKERS]]
    targets = {View.WORKER: workers, View.RESOURCE: [ALL, *viewing.frame.definitions_by_name], View.TRACE: workers}
    commands = [Command(view, name) for view, names in targets.items() for name in names]
    return [str(command) for command in dict.fromkeys([*commands, chosen])]


@reader_view
@require_safe
def compare(request: Request, slug: str) -> HttpResponse:
    viewing, query = Viewing.of(request, slug), request.GET
    version = viewing.version
    bugs = linked_bugs([version])[version.pk]
    asked = [each for each in bugs if each.name.casefold() == query.get("bug", "").casefold()]
    linked = next(iter(asked or [each for each in bugs if quirk_for(each.name)] or bugs), None)
    quirk = quirk_for(linked.name) if linked else None

    command = parse_command(query.get("command") or (quirk.command if quirk else "info worker all"))
    before = query.get("before", "").lower() or (quirk.before if quirk else OLDEST)
    after = query.get("after", "").lower() or (quirk.after if quirk else EXPECTED)
    by_revisions = bool((quirk and not version.script) or {"command", "before", "after"} & set(query))
    captured = compare_fix(version, linked.bug) if linked and linked.bug and not by_revisions else None
    if captured and captured.command:
        captured, by_revisions = None, True  # No run has failed, so a known bug is shown by its revisions.
    context = {
        "bugs": bugs,
        "linked": linked,
        "captured": captured,
        "lacks_capture": linked and not captured and not by_revisions,
        "comparison": captured or compare_revisions(version, command, viewing.units, before, after),
        "commands": _commands(viewing, command),
        "cut_to": command.target == ALL
        and command.view is not View.RESOURCE
        and version.worker_count > SHOWN_WORKERS
        and SHOWN_WORKERS,
    }
    return viewing.render("compare.html", context)
