"""The kind of a report: its crash signature, or else its message with numbers, addresses and paths left aside."""

import hashlib
import re

from scenarios.readers.crashes import find_crash
from scenarios.records.fields import DESCRIPTION, Values, headline
from scenarios.records.reproduction import REPRODUCTION
from scenarios.records.titles import LONGEST_SENTENCE, first_paragraph, title_of, whole_sentence

_SEARCHED_FOR_A_CRASH = 100_000
_WORD = re.compile(r"[^\s\"'`‘’“”()\[\]{}<>,;=，（）：]+")
# These go before the text is cut into words, which would cut them too: a URL, a pointer, the comma of 9,400.
_URL = re.compile(r"\b[a-z][a-z0-9+]{0,15}://[^\s\"'`<>()]*[\w/]")
_DIGITS = re.compile(r"\b0x[0-9a-f]+|(?<=\d),(?=\d{3})")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
# A list, since `queue.size` names no file.
_EXTENSIONS = (
    "c|h|cc|cpp|cxx|hpp|go|rs|py|rb|php|java|kt|swift|cs|lua|dart|sh|ps1|js|jsx|mjs|cjs|ts|tsx|vue|svelte|css|scss"
    "|html|sql|proto|md|txt|log|csv|json|yaml|yml|toml|xml|ini|cfg|conf|lock|so|o|tmp|sock|pid"
)
_PATH = re.compile(
    rf"""
    (?: [a-z]:[\\/].*                           # C:\src
      | (?:~|\.{{0,2}})[\\/]\w.*                # /etc, ./run, ~/bin
      | (?:src|lib|bin|docs?|tests?|build)/.*
      | .*[\\/].*[\\/].*                        # Two slashes, since `and/or` has one.
      | .*[\\/].*\.\w+
      | .+\.(?:{_EXTENSIONS})
    )(?::\d+)*
    """,
    re.VERBOSE,
)
_ADDRESS = re.compile(
    r"""
      [\w.+-]+@[\w.-]+
    | [0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}      # IPv6, or a network card
    | [0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}
    | (?=.*\d)[0-9a-f]{7,}                      # A hash. Without a digit it may be a word.
    | [-+]\d[\d.]*
    """,
    re.VERBOSE,
)


def crash_signature(values: Values) -> str:
    """Return the signature of the first crash report that the Description or Reproduction quotes, or ""."""
    text = "\n".join(values.get(name, "")[:_SEARCHED_FOR_A_CRASH] for name in (DESCRIPTION, REPRODUCTION))
    report = find_crash(text.split("\n"))
    if report is None:
        return ""
    return report.signature


def message_of(values: Values) -> str:
    """Return the title, or the description's first paragraph if the title is only its start, as in a log."""
    title, description = title_of(values), values.get(DESCRIPTION, "")
    if title == headline(description) or whole_sentence(values):
        return first_paragraph(description)
    return title


def general_form(message: str) -> str:
    """Blank out a message's particulars: `No slot 12 in src/queue.c.` becomes `no slot # in #`."""
    plain = " ".join(message[:LONGEST_SENTENCE].casefold().split()).rstrip(".。")
    without_urls = _URL.sub("0", plain) if "://" in plain else plain
    general = _WORD.sub(_general_word, _DIGITS.sub("0", without_urls))
    if not any(map(str.isalpha, general)):
        return plain  # Nothing would be left to tell `404` from `src/queue.c`.
    return general


def _general_word(found: re.Match[str]) -> str:
    if found[0].isalpha():
        return found[0]
    if found[0].isdecimal():
        return "#"
    word = found[0].rstrip(".:!?")
    if _PATH.fullmatch(word) or _ADDRESS.fullmatch(word):
        return "#" + found[0].removeprefix(word)
    return _NUMBER.sub("#", found[0])


def kind_of(public_id: str, values: Values, signature: str) -> str:
    """Make a digest that all reports of one kind share. A record that says nothing is a kind of its own."""
    if signature:
        text = f"crash {signature}"
    elif message := message_of(values):
        text = f"message {general_form(message)}"
    else:
        text = f"id {public_id}"
    return hashlib.sha256(text.encode()).hexdigest()[:16]
