"""A xceweb server, reached with the token in XCEWEB_TOKEN."""

import json
import os
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlsplit

import httpx

from scenarios.client.findings import KeptFinding
from scenarios.client.gate import GateReport
from scenarios.client.proofs import KeptProofs, PullProofs
from scenarios.client.retries import Backoff, allowed_seconds
from scenarios.client.suites import Kept, KeptRun, Part, origin_query
from scenarios.client.unit_tests import KeptTests, SentTests
from scenarios.cluster import Document
from scenarios.errors import InputError, NotFoundError, RefusedError
from scenarios.git.exchange import Holdings
from scenarios.proving.findings import Finding
from scenarios.proving.proofs import Proof
from scenarios.readers.attachments import with_files_from
from scenarios.readers.scenario_file import read_scenario
from scenarios.text import MAX_FILE_BYTES, printable, quoted
from scenarios.verification.results import Result

TOKEN_VARIABLE = "XCEWEB_TOKEN"
_SECONDS = httpx.Timeout(120, connect=10)
# What a busy server answers, or the proxy in front of one that is restarting.
_TRY_AGAIN = (429, 502, 503, 504)


class UnreachableError(RefusedError):
    """The server did not answer, or not as xceweb does. Nothing is wrong with the call."""


class TokenError(InputError):
    """The server does not know the token."""


class BadRequestError(InputError):
    """The server has read the request, and finds fault with what it says."""


class TooLargeError(InputError):
    """The request is larger than the server, or a proxy in front of it, takes."""


class Server:
    def __init__(self, url: str, warn: Callable[[str], None] | None = None, *, only_reads: bool = False) -> None:
        """Prepare requests to the server at `url`.

        `warn` is told when a request has to wait. One that `only_reads` tries without a token if there is none.
        """
        self._warn = warn
        self._retry_seconds = allowed_seconds()
        self.url = url.rstrip("/")
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        if not _is_address(self.url):
            raise InputError(f"{quoted(url)} is no server's address; give one such as https://xceweb.example.org")
        if not ((token or only_reads) and token.isascii() and token.isprintable()):
            raise InputError(
                f"--server needs a bot's or an editor's token in {TOKEN_VARIABLE}; `xceweb create_token` makes one"
            )
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            self._http = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=_SECONDS)
        except httpx.InvalidURL as error:
            raise InputError(f"{quoted(url)} is no server's address: {error}") from None

    def request(self, method: str, path: str, *, is_idempotent: bool = False, **options: Any) -> httpx.Response:
        """Send a request, and raise a UserError if it is refused.

        Redirects are not followed, so that the token goes nowhere else.
        """
        if method != "GET" and not is_idempotent:
            # It is tried again if its answer is lost, and must not then be done twice.
            options["headers"] = {"Idempotency-Key": uuid.uuid4().hex, **options.get("headers", {})}
        response = self._send_with_retries(method, path, options)
        if response.is_success:
            return response
        if response.is_server_error or response.status_code in _TRY_AGAIN:
            raise UnreachableError(f"{self.url} answered {response.status_code}: {_detail(response)}")
        if response.status_code == 401 and "Authorization" not in self._http.headers:
            raise TokenError(f"{self.url} needs a token in {TOKEN_VARIABLE}; make one on its Account page")
        if response.status_code == 401:
            raise TokenError(f"{self.url} does not accept the token in {TOKEN_VARIABLE}: {_detail(response)}")
        refusals = {400: BadRequestError, 404: NotFoundError, 409: RefusedError, 413: TooLargeError}
        refusal = refusals.get(response.status_code, InputError)
        raise refusal(f"{self.url} answered {response.status_code}: {_detail(response)}")

    def _send_with_retries(self, method: str, path: str, options: dict[str, Any]) -> httpx.Response:
        backoff, has_warned = Backoff(self._retry_seconds), False
        while True:
            try:
                response = self._http.request(method, path, **options)
            except httpx.HTTPError as error:
                trouble, pause = f"{self.url} cannot be reached: {error}", backoff.next_pause()
                if pause is None:
                    raise UnreachableError(trouble) from None
            else:
                if response.status_code not in _TRY_AGAIN:
                    return response
                trouble = f"{self.url} answered {response.status_code}"
                pause = backoff.next_pause(response.headers.get("Retry-After", ""))
                if pause is None:
                    return response
            if self._warn and not has_warned:
                self._warn(f"{trouble}; trying again for up to {self._retry_seconds} s.")
                has_warned = True
            time.sleep(pause)

    @contextmanager
    def reading_the_answer(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, KeyError, TypeError):
            raise UnreachableError(f"{self.url} does not answer as xceweb does") from None

    def scenario(self, slug: str) -> Document:
        path = f"/scenarios/{quote(slug, safe='')}"
        document = read_scenario(self.request("GET", f"{path}/file").text, f"{slug} on {self.url}")
        names = [attachment.name for attachment in document.files]
        contents = {name: self.request("GET", f"{path}/files", params={"name": name}).content for name in names}
        return with_files_from(document, contents)

    def slugs_for(self, name: str) -> list[str]:
        """Name the scenarios of a bug. What is no bug's id is taken for a slug."""
        try:
            response = self.request("GET", f"/bugs/{quote(name, safe='')}")
        except NotFoundError:
            return [name]
        with self.reading_the_answer():
            slugs: list[str] = response.json()["scenarios"]
        if not slugs:
            raise InputError(f"{name} has no scenario yet; `xceweb record FILE --bug {name}` makes one")
        return slugs

    def holdings(self, commits: Sequence[str]) -> Holdings:
        response = self.request("GET", "/commits/known", params={"commit": list(commits)})
        with self.reading_the_answer():
            answer = response.json()
            return Holdings(answer["known"], answer["gaps"])

    def keep(self, part: Part) -> Kept:
        response = self._send_whole("/suites", part.query(), part.body())
        with self.reading_the_answer():
            answer = response.json()
            return Kept(answer["url"], [_kept_run(run) for run in answer["runs"]], answer["notes"], answer["trial"])

    def guard_names(self) -> list[str]:
        response = self.request("GET", "/tests/guards")
        with self.reading_the_answer():
            return list(response.json()["items"])

    def keep_tests(self, sent: SentTests) -> KeptTests:
        response = self._send_whole("/tests/cases", origin_query(sent.provenance), sent.body())
        with self.reading_the_answer():
            answer = response.json()
            return KeptTests(*(answer[name] for name in KeptTests._fields))

    def _send_whole(self, path: str, query: dict[str, Any], content: dict[str, Any]) -> httpx.Response:
        """Post JSON that a server stores only once, however often it is sent."""
        body = json.dumps(content).encode()
        if len(body) > MAX_FILE_BYTES:
            raise TooLargeError(f"a server takes up to {MAX_FILE_BYTES:,} bytes at once, and this has {len(body):,}")
        headers = {"Content-Type": "application/json"}
        return self.request("POST", path, is_idempotent=True, params=query, content=body, headers=headers)

    def keep_finding(self, finding: Finding) -> KeptFinding:
        response = self.request("POST", "/bisections", is_idempotent=True, json=finding._asdict())
        with self.reading_the_answer():
            answer = response.json()
            return KeptFinding(answer["urls"], answer["notes"])

    def proofs(self) -> KeptProofs:
        response = self.request("GET", "/proofs")
        with self.reading_the_answer():
            return KeptProofs.model_validate_json(response.content)

    def keep_proof(self, proof: Proof) -> KeptFinding:
        response = self._send_whole("/proofs", {}, proof.model_dump())
        with self.reading_the_answer():
            answer = response.json()
            return KeptFinding(answer["urls"], answer["notes"])

    def keep_pull_proofs(self, sent: PullProofs) -> None:
        self._send_whole("/proofs/pull-request", {}, sent.model_dump())

    def gate(self, build: str, against: str = "") -> GateReport:
        response = self.request("GET", f"/builds/{quote(build, safe='')}/gate", params={"against": against})
        with self.reading_the_answer():
            return GateReport.model_validate_json(response.content)


def _kept_run(answer: dict[str, Any]) -> KeptRun:
    result = Result.model_validate(answer["result"]) if answer["result"] else None
    return KeptRun(answer["url"], result, answer["flaky"])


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
