"""Dates in records. They are stored as written, and read here for sorting and comparing."""

from datetime import UTC, datetime
from functools import lru_cache

from dateutil import parser

_BLANKS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 1, tzinfo=UTC))


def read_date(text: str) -> datetime | None:
    """Read a moment, in UTC. Return None for text that is no date or, like 01/02/2026, could be two."""
    if not 0 < len(text) < 60:
        return None
    return _read_short_text(text)


@lru_cache(maxsize=4096)  # An import reads each of a record's dates several times.
def _read_short_text(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return _read_spelled_date(text)
    return _in_utc(moment)


def _read_spelled_date(text: str) -> datetime | None:
    # Two readings that differ in day order and in what they assume must agree.
    orders = (False, not text[:4].isdigit())
    try:
        readings = {
            _in_utc(parser.parse(text, default=blank, dayfirst=order, tzinfos=_known_zone))
            for blank, order in zip(_BLANKS, orders, strict=True)
        }
    except (ValueError, ArithmeticError):
        return None
    if len(readings) > 1:
        return None
    return readings.pop()


def _known_zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise ValueError(name)
    return offset or 0


def _in_utc(moment: datetime) -> datetime | None:
    if not 1900 < moment.year < 9000:
        return None
    if moment.tzinfo:
        return moment.astimezone(UTC)
    return moment.replace(tzinfo=UTC)


def is_after(later: str, earlier: str) -> bool:
    """Say whether one date is after another. Where either has no time of day, only a later day counts."""
    first, second = read_date(earlier), read_date(later)
    if first is None or second is None:
        return False
    if ":" in later and ":" in earlier:
        return second > first
    return second.date() > first.date()


def write_date(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
