"""One effect, and the first answer, for a write that is sent more than once.

A form is known by its `form_key` together with all that it sends, so a form that is corrected and sent again is a new
request. An API call is known by its token and `Idempotency-Key`. A write with neither is simply done.
"""

import hashlib
import json
import time
from dataclasses import asdict, dataclass
from http.cookies import SimpleCookie

from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.cookie import CookieStorage
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

from scenarios.core.accounts import find_token
from scenarios.core.forms.receipts import Slot
from scenarios.core.views.errors import error_response, refusal_response
from scenarios.core.views.forms import holding, keys
from scenarios.core.views.way_back import WAY_BACK_FIELD, TurnedAway

HEADER = "Idempotency-Key"
# Later than this, a repeat is no double click, and the person may think that it has been done again.
_LATE_SECONDS = 15


@dataclass
class Answer:
    status: int
    headers: dict[str, str]
    body: str
    cookies: list[str]
    fingerprint: str
    # The browser's CSRF cookie before and after: signing in changes it.
    browsers: list[str]
    at: float

    def as_response(self) -> HttpResponse:
        body = self.body.encode("latin-1")
        if "Location" in self.headers:
            return HttpResponseRedirect(
                self.headers["Location"], content=body, status=self.status, headers=self.headers
            )
        return HttpResponse(body, status=self.status, headers=self.headers)


class Write:
    """A request that has a key."""

    def __init__(self, request: HttpRequest, identity: list[str], fingerprint: str, *, is_form: bool) -> None:
        self.request = request
        self.slot = Slot(json.dumps(identity))
        self.fingerprint = fingerprint
        self.is_form = is_form
        self.browser = request.COOKIES.get(settings.CSRF_COOKIE_NAME, "")
        self.cookies_to_repeat = SimpleCookie()

    def repeat_answer(self) -> HttpResponse | None:
        """Return the answer for a write that has been done already, or None for a new one."""
        stored = self.slot.read()
        if stored is None:
            return None
        answer = Answer(**json.loads(stored))
        if answer.fingerprint != self.fingerprint:
            return error_response(self.request, 422, f"This {HEADER} has been used for a different request.")
        if self.is_form and self.browser not in answer.browsers:
            # The answer may sign someone in, so it goes only to the browser that earned it.
            return refusal_response(self.request, 409, "This form was sent before you last signed in, and is done.")

        response = answer.as_response()
        response["Idempotent-Replayed"] = "true"
        for cookie in answer.cookies:
            self.cookies_to_repeat.load(cookie)
        if self.is_form and "Location" in response and time.time() - answer.at > _LATE_SECONDS:
            self.cookies_to_repeat.pop(CookieStorage.cookie_name, None)
            messages.warning(self.request, "You had sent this very form before, so it was not done a second time.")
        return response

    def remember(self, response: HttpResponse) -> None:
        if not self._is_final(response):
            return
        browsers = [self.browser]
        if settings.CSRF_COOKIE_NAME in response.cookies:
            browsers.append(response.cookies[settings.CSRF_COOKIE_NAME].value)
        answer = Answer(
            status=response.status_code,
            headers=dict(response.headers),
            body=response.content.decode("latin-1"),  # It maps bytes to text one for one.
            cookies=[cookie.OutputString() for cookie in response.cookies.values()],
            fingerprint=self.fingerprint,
            browsers=browsers,
            at=time.time(),
        )
        self.slot.write(json.dumps(asdict(answer)).encode())

    def _is_final(self, response: HttpResponse) -> bool:
        """Say whether a repeat should get this answer.

        A refusal changed nothing, so it may be tried again. But a form's 400 may tell of files that it stored.
        """
        if response.streaming or isinstance(response, TurnedAway):
            return False
        return response.status_code < 400 or (self.is_form and response.status_code == 400)


def form_write(request: HttpRequest) -> Write | None:
    key = request.POST.get(keys.FIELD)
    if not key:
        return None
    fingerprint = _fingerprint(request, _form_content(request))
    return Write(request, ["form", key, fingerprint], fingerprint, is_form=True)


def api_write(request: HttpRequest) -> Write | None:
    key = request.headers.get(HEADER, "").strip()
    token = request.headers.get("Authorization", "").partition(" ")[2]
    known = key and find_token(token)
    if not known or known.has_expired or known.user.has_lapsed:
        return None  # The API itself refuses a token that is wrong, revoked or expired.
    content: object = hashlib.sha256(request.body).hexdigest()
    if request.method == "POST" and request.content_type == "multipart/form-data":
        content = _form_content(request)  # Its boundary differs each time.
    return Write(request, ["api", token, key], _fingerprint(request, content), is_form=False)


def _form_content(request: HttpRequest) -> object:
    # A form is the same form when it is sent after signing in again.
    ignored = ("csrfmiddlewaretoken", keys.FIELD, holding.HELD_FIELD, WAY_BACK_FIELD)
    fields = {name: texts for name, texts in request.POST.lists() if name not in ignored}
    files = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            files.append([name, upload.name, digest.hexdigest()])
    return [fields, files]


def _fingerprint(request: HttpRequest, content: object) -> str:
    # htmx gets a fragment, or a preview, where a plain form gets a page.
    sent = [request.method, request.get_full_path(), "HX-Request" in request.headers, content]
    return hashlib.sha256(json.dumps(sent, sort_keys=True).encode()).hexdigest()
