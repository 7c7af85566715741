"""Which branches are tracked, and which of them is the main line."""

from fnmatch import fnmatchcase

from django.conf import settings

# The main line's key among the lines, whatever its name is. No branch can be called this.
MAIN = "*"


def main_names() -> list[str]:
    if settings.MAIN_BRANCH:
        return [settings.MAIN_BRANCH]
    return ["main", "master"]


def line_for(branch: str) -> str | None:
    """Return the key of the tracked line that a branch is, if it is one."""
    if branch in main_names():
        return MAIN
    if branch and any(fnmatchcase(branch, pattern) for pattern in settings.BRANCHES):
        return branch
    return None


def can_count_on(line: str, branch: str, pr: int | None, is_trial: bool) -> bool:
    """Whether a run that was sent so speaks for a line, if its commit lies there.

    One that named no branch does, and a release branch takes over what ran on other tracked branches before it forked.
    """
    if pr or is_trial:
        return False
    own = line_for(branch)
    return not branch or own == line or (own is not None and line != MAIN)
