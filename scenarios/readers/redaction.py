"""Removing secrets from a program's output or a test's text, before it is stored or leaves the machine."""

import re
from collections.abc import Iterable, Mapping

REDACTED = "[secret]"
# A shorter value is a switch such as `USE_TOKEN=true`, and removing it would garble ordinary output.
_SHORTEST_VALUE = 6
_SHORTEST_BARE_TOKEN = 8

_SECRET_NAME = re.compile(
    r"TOKEN(?!S|IZ)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|_(?:KEY|PASS|PWD|AUTH|JWT)$|_KEY_", re.IGNORECASE
)
# Nearly all text has none of these words, and looking for them is quick.
_CLUE = re.compile("://|pass|token|secret|key|authorization")
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)")
_AUTHORIZATION = re.compile(r"""(authorization\\?["']?[ \t]*[:=][ \t]*\\?["']?)[^\s"'\\][^\n"'\\]*""", re.IGNORECASE)
_ASSIGNMENT = re.compile(
    r"""(?P<key>(?i:passw(?:or)?d|passphrase|secret|token|(?:api|access|private|secret)[_-]?key)|_KEY|_PASS)"""
    r"""(?P<sign>\\?["']?[ \t]*(?:=>|=(?!=)|:(?!:))[ \t]*)"""
    r"""(?P<value>"(?:[^"\\\n]|\\.){0,2000}"|'(?:[^'\\\n]|\\.){0,2000}'|\S+)"""
)
# A value that the program has hidden itself, and the figures of a resource that happens to be called `token`.
_NO_SECRET = re.compile(r"\**$|(?:value|total)=[^=]*$")


def is_secret_name(name: str) -> bool:
    """Say whether an environment variable's name suggests that its value is a secret."""
    return bool(_SECRET_NAME.search(name))


def secret_values(environment: Mapping[str, str]) -> tuple[str, ...]:
    """Return the values of the variables whose names look secret, a line at a time and the longest first."""
    lines = {line.strip() for name, value in environment.items() if is_secret_name(name) for line in value.split("\n")}
    return tuple(sorted((line for line in lines if len(line) >= _SHORTEST_VALUE), key=lambda line: (-len(line), line)))


def redact(text: str, values: Iterable[str] = ()) -> str:
    """Replace the `values`, and whatever is written like a secret, with `[secret]`.

    A short value is replaced only where it is a whole word. Every line keeps its number, and redacting the result
    again changes nothing.
    """
    for value in values:
        if value in REDACTED:
            continue
        if len(value) >= _SHORTEST_VALUE:
            text = text.replace(value, REDACTED)
        else:
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", REDACTED, text)
    if not _CLUE.search(text.lower()):
        return text
    text = _URL_PASSWORD.sub(rf"\1{REDACTED}", text)
    text = _AUTHORIZATION.sub(rf"\1{REDACTED}", text)
    return _ASSIGNMENT.sub(_without_the_value, text)


def _without_the_value(found: re.Match[str]) -> str:
    value, quote = found["value"], ""
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        value, quote = value[1:-1], value[0]
    if _NO_SECRET.match(value) or _is_an_ordinary_token(found, value):
        return found[0]
    return f"{found['key']}{found['sign']}{quote}{REDACTED}{quote}"


def _is_an_ordinary_token(found: re.Match[str], value: str) -> bool:
    """Tell a scheduler's `max_token=4` and a parser's `unexpected token: )` from a credential."""
    if found["key"].lower() != "token" or len(value) >= _SHORTEST_BARE_TOKEN:
        return False
    before = found.string[max(found.start() - 1, 0) : found.start()]
    is_bare_word = not (before.isalnum() or before in ("_", "-"))
    return is_bare_word or value.isdecimal()
