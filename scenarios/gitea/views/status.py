"""How the sync stands, and an admin's say over it."""

from operator import attrgetter
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import get_script_prefix, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from scenarios.core import outbox
from scenarios.core.addresses import absolute_url
from scenarios.core.views.access import admin_view, editor_view, reader_view
from scenarios.core.views.base import Request, actor_of, paginate, render_page
from scenarios.errors import InputError, StaleError
from scenarios.gitea import kinds
from scenarios.gitea import plan as gitea_plan
from scenarios.gitea import tracker as gitea_tracker
from scenarios.gitea.config import current_config, require_config
from scenarios.gitea.connection import check_connection, rename_notice
from scenarios.gitea.issues import links_back, posting
from scenarios.gitea.models.issues import IssueLink, Tracker
from scenarios.gitea.poll import require_same_repository
from scenarios.gitea.pull_requests.reports import reports
from scenarios.gitea.sync import POLL_SECONDS
from scenarios.gitea.tracker import count_failures
from scenarios.text import counted

_DELIVERIES_SHOWN = 20
_OTHER_TABS = {"conflicts": "gitea-conflicts", "issues": "gitea-issues", "settings": "gitea-settings"}


def render_tab(request: Request, tab: str, context: dict[str, Any], **options: Any) -> HttpResponse:
    """Render one of the Gitea pages, or how to connect if there is no Gitea."""
    tracker = Tracker.current()
    try:
        config = require_config()
    except InputError as error:
        partly = bool(settings.GITEA_URL or settings.GITEA_REPO or settings.GITEA_TOKEN)
        problem = str(error) if partly else ""
        return render_page(request, "gitea/not_configured.html", {"problem": problem, "tracker": tracker})
    frame = {
        "tab": tab,
        "config": config,
        "tracker": tracker,
        "renamed": rename_notice(config.repository, "" if tracker.error else tracker.repository_name),
        "to_settle": context.get("to_settle") or gitea_plan.to_settle(),
        "failed": count_failures(),
    }
    return render_page(request, f"gitea/{tab}.html", frame | context, **options)


@reader_view
@require_safe
def overview(request: Request) -> HttpResponse:
    tracker = Tracker.current()
    items = outbox.waiting(*kinds.OF_BUGS).order_by("-attempts", "due_at", "pk")
    context: dict[str, Any] = {"linked": IssueLink.objects.count()}
    if tracker.accepted_at:
        page = context["page"] = paginate(request, items)
        held = 0
    else:
        plans = gitea_plan.dry_run()
        context |= {"plans": paginate(request, plans), "digest": gitea_plan.digest(plans)}
        page = paginate(request, items.filter(kind=kinds.CREATE.name))
        held = sum(1 for plan in plans if plan.steps)
    context["outbox"] = gitea_plan.with_steps(list(page))
    posts = sorted(posting.waiting(at_once=True), key=attrgetter("item.attempts"), reverse=True)
    context |= {"posts": posts[:_DELIVERIES_SHOWN], "post_count": len(posts)} | _deliveries()

    queued = page.paginator.count + held + len(posts) + context["delivery_count"]
    context["waiting"] = max(queued - count_failures(), 0)
    # Until the dry run is accepted, only a new issue can be on its way.
    is_sending = context["waiting"] and (tracker.accepted_at or page.paginator.count) and not tracker.error
    is_busy = tracker.held_until or tracker.due_at <= timezone.now() or is_sending
    context["under_way"] = is_busy and not tracker.is_unattended
    return render_tab(request, "overview", context)


def _deliveries() -> dict[str, Any]:
    """List what waits to be said of commits. Those that failed come first."""
    waiting = outbox.waiting(*kinds.OF_COMMITS)
    shown = list(waiting.order_by("-attempts", "-key", "pk")[:_DELIVERIES_SHOWN])
    found = reports().in_bulk([item.key for item in shown])
    rows = [(item, found[item.key].build, kinds.LABELS[item.kind]) for item in shown if item.key in found]
    return {"deliveries": rows, "delivery_count": waiting.count()}


@reader_view
@require_safe
def conflicts(request: Request) -> HttpResponse:
    links = gitea_plan.to_settle()
    return render_tab(request, "conflicts", {"to_settle": links, "page": paginate(request, links)})


@admin_view
def connection(request: Request) -> HttpResponse:
    config, findings = current_config(), None
    if config and request.method == "POST":
        findings = check_connection(config, require_same_repository)
    context = {
        "findings": findings,
        "lacking": len(links_back.lacking()),
        "webhook_url": absolute_url(reverse("gitea-webhook")),
        "poll_seconds": POLL_SECONDS,
        "has_secret": bool(settings.GITEA_WEBHOOK_SECRET),
        # The route itself is there only once signing in is set up.
        "callback_url": absolute_url(f"{get_script_prefix()}accounts/gitea/login/callback/"),
        "has_sign_in": bool(settings.SOCIALACCOUNT_PROVIDERS),
    }
    return render_tab(request, "settings", context, partial="findings")


@admin_view
def older_links(request: Request) -> HttpResponse:
    """List the issues that would get a link back, and queue those comments when asked."""
    require_config()
    if request.method == "POST":
        count = len(links_back.queue_lacking(shown=request.POST.get("shown")))
        messages.success(request, f"Queued {counted(count, 'comment')}.")
        return redirect("gitea")
    posts = links_back.lacking()
    context = {"page": paginate(request, posts), "facts": links_back.facts_of(posts)}
    return render_page(request, "gitea/links_back.html", context)


@editor_view
@require_POST
def sync_now(request: Request) -> HttpResponse:
    gitea_tracker.sync_soon()
    tab = _OTHER_TABS.get(request.POST.get("tab", ""))
    if tab:
        messages.success(request, "The sync is queued. Reload this page in a moment to see what it found.")
    else:
        messages.success(request, "The sync is queued.")  # The Sync tab follows the pass by itself.
    return redirect(reverse(tab or "gitea", query=QueryDict(request.POST.get("query", ""))))


@admin_view
@require_POST
def accept(request: Request) -> HttpResponse:
    try:
        gitea_tracker.accept(actor_of(request), request.POST.get("digest", ""))
    except StaleError as error:
        messages.warning(request, str(error))
    else:
        messages.success(request, "The sync now runs in both directions.")
    return redirect("gitea")


@admin_view
@require_POST
def pause(request: Request) -> HttpResponse:
    gitea_tracker.pause()
    messages.success(request, "The sync only reads until its dry run is accepted again.")
    return redirect("gitea")


@admin_view
@require_POST
def adopt(request: Request) -> HttpResponse:
    gitea_tracker.adopt_repository()
    messages.success(request, "The new repository will be read. Check its dry run before you accept it.")
    return redirect("gitea")
