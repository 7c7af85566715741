"""The errors that users are shown. Pages, the API and commands each turn them into their own kind of answer."""

import re

# No word of ours has a digit or an underscore.
_NAME = re.compile(r"\S*[\d_]")


class UserError(Exception):
    """Something a person can mend. Its message says what, and nothing was changed."""

    source = ""

    @property
    def sentence(self) -> str:
        """Return the message for a page: with a capital, unless it starts with a name such as a file's, `bug-7` or
        `v2.4`.
        """
        text = str(self)
        if self.source or _NAME.match(text):
            return text
        return text[:1].upper() + text[1:]


class InputError(UserError):
    """A wrong call or unusable input: exit 2, or HTTP 400."""

    def __init__(self, reason: str, *, source: str = "", line: int | None = None) -> None:
        place = []
        if source:
            place.append(source)
        if line:
            place.append(f"line {line}")
        message = reason
        if place:
            message = f"{', '.join(place)}: {reason}"
        super().__init__(message)
        self.reason = reason
        self.source = source
        self.line = line


class NotFoundError(InputError):
    """A name that nothing answers to: exit 2, or HTTP 404."""


class ForbiddenError(UserError):
    """Something that this account may not do: exit 1, or HTTP 403."""


class RefusedError(UserError):
    """A well-formed request that cannot be granted as things stand: exit 1, or HTTP 409."""


class StaleError(RefusedError):
    """A change is refused because someone else changed the same thing first."""
