"""What people call a commit."""

from pathlib import Path

from scenarios.git.program import ask_lines


def tags_of(folder: Path, commit: str) -> list[str]:
    """The highest version first, so v2.10 before v2.10-rc1 and v2.9."""
    return ask_lines(
        folder,
        *("-c", "versionsort.suffix=-"),
        *("for-each-ref", f"--points-at={commit}", "--sort=-version:refname", "--format=%(refname:lstrip=2)"),
        "refs/tags",
    )
