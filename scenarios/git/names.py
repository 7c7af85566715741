"""What people call a commit."""

from pathlib import Path

from scenarios.git.program import GitError, ask_lines


def build_name(folder: Path) -> str | None:
    """The tag of the commit that is checked out, or else its short id. None outside git, or before the first commit.

    Of several tags it is the highest version, so v2.10 and not v2.9 or v2.10-rc1.
    """
    try:
        tags = ask_lines(
            folder,
            *("-c", "versionsort.suffix=-"),
            *("for-each-ref", "--points-at=HEAD", "--sort=-version:refname", "--format=%(refname:lstrip=2)"),
            "refs/tags",
        )
        if tags:
            return tags[0]
        return ask_lines(folder, "rev-parse", "--short", "HEAD")[0]
    except GitError:
        return None
