"""How the sync stands, and an admin's say over it."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import get_script_prefix, reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from scenarios.errors import InputError, StaleError
from scenarios.gitea.config import current_config, require_config
from scenarios.gitea.connection import check_connection, rename_notice
from scenarios.models.gitea import IssueLink, OutboxEntry, Tracker
from scenarios.services import deliveries, gitea_plan, gitea_tracker
from scenarios.services.addresses import absolute_url
from scenarios.services.gitea_sync import POLL_SECONDS
from scenarios.views.access import admin_view, editor_view, reader_view
from scenarios.views.base import Request, actor_of, paginate, render_page

_DELIVERIES_SHOWN = 20
_OTHER_TABS = {"conflicts": "gitea-conflicts", "issues": "gitea-issues", "settings": "gitea-settings"}


def render_tab(request: Request, tab: str, context: dict[str, Any], **options: Any) -> HttpResponse:
    """One of the Gitea pages, or how to connect if there is no Gitea."""
    try:
        config = require_config()
    except InputError as error:
        partly = bool(settings.GITEA_URL or settings.GITEA_REPO or settings.GITEA_TOKEN)
        return render_page(request, "gitea/not_configured.html", {"problem": str(error) if partly else ""})
    tracker = Tracker.current()
    frame = {
        "tab": tab,
        "config": config,
        "tracker": tracker,
        "renamed": rename_notice(config.repository, "" if tracker.error else tracker.repository_name),
        "to_settle": context.get("to_settle") or gitea_plan.to_settle(),
    }
    return render_page(request, f"gitea/{tab}.html", frame | context, **options)


@reader_view
@require_safe
def overview(request: Request) -> HttpResponse:
    tracker = Tracker.current()
    entries = OutboxEntry.objects.select_related("bug").order_by("-attempts", "due_at", "pk")
    context: dict[str, Any] = {"linked": IssueLink.objects.count()}
    if tracker.accepted_at:
        page = context["page"] = paginate(request, entries)
    else:
        plans = gitea_plan.dry_run()
        context |= {"plans": paginate(request, plans), "digest": gitea_plan.digest(plans)}
        entries = entries.filter(kind=OutboxEntry.Kind.CREATE)
        page = paginate(request, entries)
    context["failed"] = entries.filter(attempts__gt=0).count()
    context["outbox"] = gitea_plan.with_steps(list(page))
    context["waiting"] = page.paginator.count - context["failed"]
    context |= _deliveries()
    failed_deliveries = deliveries.waiting(at_once=True).filter(attempts__gt=0).count()
    context["failed"] += failed_deliveries
    if tracker.accepted_at:
        context["waiting"] += context["delivery_count"] - failed_deliveries
    busy = tracker.held_until or tracker.due_at <= timezone.now() or (context["waiting"] and not tracker.error)
    context["under_way"] = busy and not tracker.is_unattended
    return render_tab(request, "overview", context)


def _deliveries() -> dict[str, Any]:
    """Those that failed come first."""
    waiting = deliveries.waiting(at_once=True).select_related("report__suite__build")
    shown = waiting.order_by("-attempts", "-report_id", "pk")[:_DELIVERIES_SHOWN]
    return {"deliveries": list(shown), "delivery_count": waiting.count()}


@reader_view
@require_safe
def conflicts(request: Request) -> HttpResponse:
    links = gitea_plan.to_settle()
    return render_tab(request, "conflicts", {"to_settle": links, "page": paginate(request, links)})


@admin_view
def connection(request: Request) -> HttpResponse:
    config = current_config()
    context = {
        "findings": check_connection(config) if config and request.method == "POST" else None,
        "webhook_url": absolute_url(reverse("gitea-webhook")),
        "poll_seconds": POLL_SECONDS,
        "has_secret": bool(settings.GITEA_WEBHOOK_SECRET),
        # The route itself is there only once signing in is set up.
        "callback_url": absolute_url(f"{get_script_prefix()}accounts/gitea/login/callback/"),
        "has_sign_in": bool(settings.SOCIALACCOUNT_PROVIDERS),
    }
    return render_tab(request, "settings", context, partial="findings")


@editor_view
@require_POST
def sync_now(request: Request) -> HttpResponse:
    gitea_tracker.sync_soon()
    tab = _OTHER_TABS.get(request.POST.get("tab", ""))
    # The Sync tab follows the pass by itself.
    messages.success(request, "The sync is queued." + " Reload this page in a moment to see what it found." * bool(tab))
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
