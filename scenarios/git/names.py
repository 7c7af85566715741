"""What people call a commit."""

from pathlib import Path

from scenarios.git.program import ask_lines

# A nightly job may tag one commit again and again, and each tag is a name of its build to look up and store.
MAX_TAGS = 100


def tags_of(folder: Path, commit: str) -> list[str]:
    """List a commit's tags with the highest version first, so v2.10 before v2.10-rc1 and v2.9."""
    return ask_lines(
        folder,
        *("-c", "versionsort.suffix=-"),
        *("for-each-ref", f"--points-at={commit}", "--sort=-version:refname", "--format=%(refname:lstrip=2)"),
        *(f"--count={MAX_TAGS - 1}", "refs/tags"),  # CI may add the tag that it was started for.
    )
