"""What came of one pass of the sync."""

from dataclasses import dataclass, field


@dataclass
class PassReport:
    """What a pass did, as lines of (bug id or build, what happened), and why it ended early if it did."""

    done: list[tuple[str, str]] = field(default_factory=list)
    failed: list[tuple[str, str]] = field(default_factory=list)
    error: str = ""
