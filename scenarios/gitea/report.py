"""What came of one pass of the sync."""

from dataclasses import dataclass, field


@dataclass
class PassReport:
    """Lines of (bug id or build, what happened), and why the pass ended early if it did."""

    done: list[tuple[str, str]] = field(default_factory=list)
    failed: list[tuple[str, str]] = field(default_factory=list)
    error: str = ""
