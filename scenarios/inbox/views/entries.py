"""The inbox, one large entry of it, and the choice of mail beside it."""

import re
from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST, require_safe

from scenarios.core.views.access import member_view
from scenarios.core.views.base import PAGE_SIZE, Request, paginate, render_page, user_of
from scenarios.errors import InputError
from scenarios.inbox import reading
from scenarios.inbox.mail_choices import choose_mail, confirm_address, last_mail_error, mail_choice_of
from scenarios.inbox.models import MailChoice

_ENTRIES_A_PAGE = 30
_BUGS_AN_ENTRY = 3
_SHOWN_ENTRY = re.compile(r"([0-9]{1,18}):([0-9]{1,9})")


def _write_versions(versions: Mapping[int, int]) -> str:
    return " ".join(f"{key}:{version}" for key, version in versions.items())


def _read_versions(text: str) -> dict[int, int]:
    """Read a button's value, such as `12:1 15:3`: each entry's key, and the version that was shown."""
    versions = {}
    for word in text.split():
        found = _SHOWN_ENTRY.fullmatch(word)
        if not found:
            raise InputError("that names no entry of your inbox")
        versions[int(found[1])] = int(found[2])
    return versions


@member_view
@cache_control(no_store=True)  # Back must not show as unread what has just been opened.
def inbox(request: Request) -> HttpResponse:
    if request.method != "POST":
        return _inbox_page(request, {})
    user, form = user_of(request), request.POST
    reading.mark_unread(user, _read_versions(form.get("unread", "")))
    reading.mark_read(user, _read_versions(form.get("read", "")))

    opened = _read_versions(form.get("open", ""))
    if not opened:
        return redirect(request.get_full_path())
    reading.mark_read(user, opened)
    [view] = reading.views_of([reading.get_entry(user, min(opened))], _BUGS_AN_ENTRY)
    return redirect(view.url)


def _inbox_page(request: Request, extra: Mapping[str, Any], status: int = 200) -> HttpResponse:
    user = user_of(request)
    only_unread = request.GET.get("show") == "unread"
    # Read before the page is, so that it holds nothing which came too late to be on it.
    unread = reading.unread_versions(user)
    page = paginate(request, reading.entries_of(user, only_unread=only_unread), _ENTRIES_A_PAGE)
    context = {
        "page": page,
        "views": reading.views_of(list(page), _BUGS_AN_ENTRY),
        "only_unread": only_unread,
        "unread": len(unread),
        "all_unread": _write_versions(unread),
        "has_mail_server": settings.SMTP is not None,
        "mail": mail_choice_of(user),
        "mail_trouble": last_mail_error(user),
        **extra,
    }
    return render_page(request, "inbox/inbox.html", context, status=status)


@member_view
@require_safe
def entry_page(request: Request, pk: int) -> HttpResponse:
    entry = reading.get_entry(user_of(request), pk)
    page = paginate(request, range(entry.items.values("bug").distinct().count()))
    [view] = reading.views_of([entry], PAGE_SIZE, (page.number - 1) * PAGE_SIZE)
    return render_page(request, "inbox/entry.html", {"view": view, "page": page})


@member_view
@require_POST
def mail(request: Request) -> HttpResponse:
    if "code" in request.POST:
        return _confirm(request)
    address, is_on = request.POST.get("address", ""), "is_on" in request.POST
    try:
        choice = choose_mail(user_of(request), address, is_on)
    except InputError as error:
        return _inbox_page(request, {"mail": MailChoice(address=address, is_on=is_on), "mail_error": str(error)}, 400)
    messages.success(request, _in_words(choice))
    return redirect("inbox")


def _confirm(request: Request) -> HttpResponse:
    try:
        messages.success(request, _in_words(confirm_address(user_of(request), request.POST["code"])))
    except InputError as error:
        messages.error(request, f"{error.sentence}.")
    return redirect("inbox")


def _in_words(choice: MailChoice) -> str:
    if not choice.is_on:
        return "You get no mail."
    if choice.is_confirmed:
        return f"New entries are mailed to {choice.address}."
    return f"A link is on its way to {choice.address}. Open it to confirm the address."
