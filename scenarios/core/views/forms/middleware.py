"""What every write passes through."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse

from scenarios.core.forms.locks import key_lock
from scenarios.core.transactions import atomic_from_first_write
from scenarios.core.views.access import SAFE_METHODS, query_view
from scenarios.core.views.errors import error_response
from scenarios.core.views.forms import holding, once, uploads

# How long a repeat waits for the first request's answer.
WAIT_SECONDS = 30


@dataclass
class _Progress:
    """What `process_view` found out about one request."""

    # The key's lock and the request's transaction, which both last until the receipt is written.
    held: ExitStack = field(default_factory=ExitStack)
    is_atomic: bool = False
    is_form: bool = False
    first: once.Write | None = None
    repeat: once.Write | None = None


class FormsMiddleware:
    """Does a write once, and gives a repeat of it the first answer.

    It stands before the session's middleware, to see an answer with all its cookies.

    So it also answers a repeat before access and CSRF are checked, as it must: if the first click created an account or
    changed a password, the second comes with a session and a token that are no longer good.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.method in SAFE_METHODS:
            return self.get_response(request)
        progress = request.META["xceweb.forms"] = _Progress()
        with progress.held:
            response = self.get_response(request)
            if progress.is_atomic and response.status_code >= 500:
                transaction.set_rollback(True)
            elif progress.first:
                progress.first.remember(response)
        if progress.repeat:
            response.cookies.update(progress.repeat.cookies_to_repeat)
        if progress.is_form:
            holding.forget_if_sent(request, response)
        return response

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: object) -> HttpResponse | None:
        if request.method in SAFE_METHODS:
            return None
        progress: _Progress = request.META["xceweb.forms"]
        if getattr(view, "csrf_exempt", False):
            write = once.api_write(request)
        else:
            uploads.restore_uploads(request)
            write = once.form_write(request)
            progress.is_form = True
        if write is None or getattr(view, "access", None) is query_view:
            return None

        if not progress.held.enter_context(key_lock(write.slot.digest, WAIT_SECONDS)):
            busy = error_response(request, 503, "This has been sent already, and is still being worked on.")
            busy["Retry-After"] = "10"
            return busy
        response = write.repeat_answer()
        if response is not None:
            progress.repeat = write
            return response
        progress.first = write
        if not hasattr(view, "_non_atomic_requests"):  # Set by Django's `transaction.non_atomic_requests`.
            progress.held.enter_context(atomic_from_first_write())
            progress.is_atomic = True
        return None
