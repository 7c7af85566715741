"""A xceweb server, reached with the token in XCEWEB_TOKEN."""

import base64
import os
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

import httpx

from scenarios.cluster import Document
from scenarios.errors import InputError, RefusedError
from scenarios.readers.attachments import with_files_from
from scenarios.readers.rules import Rules
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.scenario_writer import write_scenario
from scenarios.readers.transcript import Transcript
from scenarios.text import printable, quoted
from scenarios.verification.results import Result

TOKEN_VARIABLE = "XCEWEB_TOKEN"
_SECONDS = httpx.Timeout(120, connect=10)


class UnreachableError(RefusedError):
    """The server did not answer, or not as xceweb does. Nothing is wrong with the call."""


class TokenError(InputError):
    """The server does not know the token."""


class Kept(NamedTuple):
    """A run that was kept. Its result may say more than ours, since the server knows other bugs' crashes."""

    result: Result
    url: str
    notes: list[str]


class Server:
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not _is_address(self.url):
            raise InputError(f"{quoted(url)} is no server's address; give one such as https://xceweb.example.org")
        if not (token and token.isascii() and token.isprintable()):
            raise InputError(f"--server needs an editor's token in {TOKEN_VARIABLE}; `xceweb create_token` makes one")
        headers = {"Authorization": f"Bearer {token}"}
        try:
            self._http = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=_SECONDS)
        except httpx.InvalidURL as error:
            raise InputError(f"{quoted(url)} is no server's address: {error}") from None

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Redirects are not followed, so that the token goes nowhere else."""
        try:
            response = self._http.request(method, path, **options)
        except httpx.HTTPError as error:
            raise UnreachableError(f"{self.url} cannot be reached: {error}") from None
        if response.is_success:
            return response
        if response.is_server_error:
            raise UnreachableError(f"{self.url} answered {response.status_code}: {_detail(response)}")
        if response.status_code == 401:
            raise TokenError(f"{self.url} does not accept the token in {TOKEN_VARIABLE}")
        refusal = RefusedError if response.status_code == 409 else InputError
        raise refusal(f"{self.url} answered {response.status_code}: {_detail(response)}")

    def scenario(self, slug: str) -> Document:
        path = f"/scenarios/{quote(slug, safe='')}"
        document = read_scenario(self.request("GET", f"{path}/file").text, f"{slug} on {self.url}")
        names = [attachment.name for attachment in document.files]
        contents = {name: self.request("GET", f"{path}/files", params={"name": name}).content for name in names}
        return with_files_from(document, contents)

    def keep(self, document: Document, transcript: Transcript, rules: Rules, build: str, expect_fail: bool) -> Kept:
        body = {
            "scenario": write_scenario(document),
            "files": {each.name: base64.b64encode(each.data or b"").decode() for each in document.files},
            "capture": transcript.text,
            "layout": transcript.layout,
            "rules": rules.as_json(),
        }
        response = self.request("POST", "/runs", params={"build": build, "expect_fail": expect_fail}, json=body)
        try:
            answer = response.json()
            return Kept(Result.model_validate(answer), answer["url"], answer["notes"])
        except (ValueError, KeyError, TypeError):
            raise UnreachableError(f"{self.url} does not answer as xceweb does") from None


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def _detail(response: httpx.Response) -> str:
    if response.is_redirect:
        return printable(f"it has moved to {response.headers.get('Location')}")
    try:
        return printable(str(response.json()["detail"]))
    except (ValueError, KeyError, TypeError):
        return response.reason_phrase
