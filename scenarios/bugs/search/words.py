"""What counts as a word. Both engines index these words, so a query finds the same bugs on either."""

import re
import unicodedata
from dataclasses import dataclass

# Han and kana are written without spaces, so each character is a word and a query is a phrase of them.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_NOT_WORD = re.compile(r"[\W_]+")
# For `bytes.translate`: letters to lower case, digits as they are, and all else to a space.
_ASCII = bytes(byte if chr(byte).isalnum() else ord(" ") for byte in range(128)).lower().ljust(256)
# A shorter beginning would match much of the index, slowly.
_SHORTEST_PREFIX = 3


def spaced(text: str) -> str:
    """Give the words of a text, in lower case, without accents, with only spaces between them."""
    if text.isascii():
        return text.encode().translate(_ASCII).decode()
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()))
    return _UNSPACED.sub(r" \g<0> ", _NOT_WORD.sub(" ", text))


@dataclass(frozen=True)
class Phrase:
    """Words that must stand together: `repl_info.c` is three. With `prefix`, the last may go on."""

    words: tuple[str, ...]
    prefix: bool = False

    @classmethod
    def of(cls, text: str, exact: bool = False) -> "Phrase":
        words = tuple(spaced(text).split())
        is_open = bool(words) and len(words[-1]) >= _SHORTEST_PREFIX and not words[-1].isdigit()
        return cls(words, is_open and not exact)

    @property
    def pattern(self) -> str:
        """A regular expression for the phrase as it stands in the original text."""
        letter = r"[0-9a-z\u00c0-\u052f]"
        start = f"(?<!{letter})"
        if _UNSPACED.match(self.words[0]):
            start = ""
        if _UNSPACED.match(self.words[-1]):
            end = ""
        elif self.prefix:
            end = f"{letter}*"
        else:
            end = f"(?!{letter})"
        return start + r"[\W_]{0,8}".join(map(re.escape, self.words)) + end
