"""The mail server that a URL names. Settings read it in every command, so it imports next to nothing."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

PLAIN, STARTTLS, TLS = "smtp", "smtp+tls", "smtps"
_PORTS = {PLAIN: 25, STARTTLS: 587, TLS: 465}
_FORM = (
    "must look like smtp+tls://user:password@host:587?from=xceweb@example.org, or start with smtps:// or smtp://; "
    "write a / ? or # in the password as %2F, %3F or %23"
)
_SENDER = re.compile(r"from=([\w.+-]+@[\w.-]+)", re.ASCII)


@dataclass(frozen=True)
class MailServer:
    scheme: str
    host: str
    port: int
    sender: str
    user: str = ""
    password: str = field(default="", repr=False)


def read_smtp_url(text: str) -> MailServer:
    """Read a mail server's address.

    Its ValueError completes a sentence about the setting, and never quotes it: it may hold a password.
    """
    try:
        url = urlsplit(text)
        port = url.port
    except ValueError:
        raise ValueError(_FORM) from None
    if url.scheme not in _PORTS or not url.hostname or url.path.strip("/") or url.fragment:
        raise ValueError(_FORM)

    sender = _SENDER.fullmatch(unquote(url.query))
    if not sender:
        raise ValueError("must end in the address that mail comes from, as in ?from=xceweb@example.org")
    user, password = unquote(url.username or ""), unquote(url.password or "")
    if user and url.scheme == PLAIN:
        raise ValueError("would send the password unencrypted; start it with smtp+tls:// or smtps://")
    if not (user + password).isascii():
        raise ValueError("can only have ASCII in its user and password")
    return MailServer(url.scheme, url.hostname, port or _PORTS[url.scheme], sender[1], user, password)
