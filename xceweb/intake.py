"""Receiving a request's whole body before Django sees any of it.

Django takes a body that ends early for a shorter one, and would store a scenario from half a file.
"""

import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from wsgiref.types import WSGIEnvironment

from django.conf import settings

from scenarios.text import MEGABYTE

SILENCE_SECONDS = 30
_CHUNK_BYTES = 64 * 1024
_REFUSAL = "xceweb.refusal"
_RECEIVED = "xceweb.received"


class Refusal(NamedTuple):
    status: int
    message: str


_CUT_SHORT = Refusal(400, "Only a part of the request arrived, so nothing was changed. Send it again.")
_STALLED = Refusal(408, "The rest of the request did not arrive in time, so nothing was changed. Send it again.")
_NO_ROOM = Refusal(503, "The server has no room for the request, so nothing was changed. Try again later.")


def refuse(environ: WSGIEnvironment, refusal: Refusal) -> None:
    """Have `xceweb.middleware.answer_refusals` answer in place of the view."""
    environ.setdefault(_REFUSAL, refusal)


def refusal_of(environ: WSGIEnvironment) -> Refusal | None:
    return environ.get(_REFUSAL)


def awaited_bytes(environ: WSGIEnvironment) -> int:
    """Return how much of the body is still to be received. One that is too large is refused unread."""
    length = environ.get("CONTENT_LENGTH") or ""
    if _RECEIVED in environ or not length.isdecimal() or int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        return 0
    return int(length)


@contextmanager
def whole_body(environ: WSGIEnvironment) -> Iterator[None]:
    """Receive all of a request's body, or mark the request as refused."""
    if not awaited_bytes(environ):
        yield
        return
    with tempfile.SpooledTemporaryFile(MEGABYTE) as body:
        try:
            _receive(environ, body.write, SILENCE_SECONDS)
            body.seek(0)
        except OSError:
            refuse(environ, _NO_ROOM)
        environ["wsgi.input"] = body
        yield


def discard_body(environ: WSGIEnvironment) -> None:
    """Read a body and throw it away, since most clients read no answer until they have sent everything."""
    _receive(environ, lambda chunk: None, silence_seconds=1)


def _receive(environ: WSGIEnvironment, keep: Callable[[bytes], object], silence_seconds: float) -> None:
    remaining = awaited_bytes(environ)
    environ[_RECEIVED] = True
    client: socket.socket | None = environ.get("gunicorn.socket")
    if client:
        client.settimeout(silence_seconds)
    try:
        while remaining:
            chunk = _read(environ, min(remaining, _CHUNK_BYTES))
            if not chunk:
                break
            keep(chunk)
            remaining -= len(chunk)
    finally:
        if client:
            client.settimeout(None)
        if client and remaining:
            # Otherwise gunicorn would wait for the rest once more, and accept no connection meanwhile.
            with suppress(OSError):
                client.shutdown(socket.SHUT_RD)


def _read(environ: WSGIEnvironment, size: int) -> bytes:
    """Read a part of the body, and refuse the request if nothing comes."""
    chunk = b""
    try:
        chunk = environ["wsgi.input"].read(size)
    except TimeoutError:
        refuse(environ, _STALLED)
    except OSError:
        pass  # The connection broke, which is one way of ending early.
    if not chunk:
        refuse(environ, _CUT_SHORT)
    return chunk
