"""What the example's history is made of."""

from dataclasses import dataclass
from pathlib import Path

_PROJECT = Path(__file__).with_name("project")


@dataclass(frozen=True)
class Add:
    """A change that adds a file of project/ to the repository."""

    path: str

    def apply(self, folder: Path) -> None:
        target = folder / self.path
        target.parent.mkdir(parents=True, exist_ok=True)
        _write(target, (_PROJECT / self.path).read_text("utf-8"))


@dataclass(frozen=True)
class Edit:
    """A change that replaces a text which stands once in a file."""

    path: str
    old: str
    new: str

    def apply(self, folder: Path) -> None:
        target = folder / self.path
        text = target.read_text("utf-8")
        if text.count(self.old) != 1:
            raise ValueError(f"{self.path} must hold this exactly once: {self.old!r}")
        _write(target, text.replace(self.old, self.new))

    def undone(self) -> "Edit":
        return Edit(self.path, self.new, self.old)


@dataclass(frozen=True)
class Append:
    path: str
    text: str

    def apply(self, folder: Path) -> None:
        target = folder / self.path
        _write(target, target.read_text("utf-8") + self.text)


@dataclass(frozen=True)
class Commit:
    day: str
    message: str
    changes: list[Add | Edit | Append]
    tag: str = ""


def record_fixed(bug: str, day: str, cause: str, fix: str) -> list[Edit | Append]:
    """Return the changes that mark a bug's record as fixed."""
    path = f"bugs/{bug}.md"
    return [
        Edit(path, 'status: "open"\n', f'status: "fixed"\nstatus_updated: "{day}"\n'),
        Append(path, f"\n## Root cause\n{cause}\n\n## Fix\n{fix}\n"),
    ]


def _write(path: Path, text: str) -> None:
    # The same bytes on every system, and so the same commit ids.
    path.write_text(text, "utf-8", newline="\n")
