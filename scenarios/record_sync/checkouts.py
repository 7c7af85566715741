"""The checkouts that an import or an export meets. Each is opened once."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from scenarios.bugs.models import BugFile, FileNote, FormerText, LogReading, RecordText
from scenarios.errors import RefusedError
from scenarios.git.checkout import Checkout
from scenarios.git.history import History
from scenarios.git.program import GitError
from scenarios.record_sync.disk import Disk
from scenarios.record_sync.files import is_folder

# What git says of a repository that has no commit yet, which is as good as none.
_NO_COMMIT = "ambiguous argument 'HEAD'"


@dataclass(frozen=True)
class Place:
    """A file's place in a checkout."""

    checkout: Checkout
    history: History
    path: str
    disk: Disk

    @property
    def blob(self) -> str | None:
        """The file's blob in HEAD, if HEAD has one."""
        return self.checkout.files(self.checkout.head).get(self.path)

    def has_file(self, path: str) -> bool:
        """Say whether the work tree has a file at this path."""
        return self.disk.exists(self.checkout.top / path)

    def text_of(self, blob: str | None) -> str | None:
        data = self.checkout.read(blob) if blob else None
        return None if data is None else data.decode(errors="replace")

    def is_untouched_since(self, commit: str) -> bool:
        """Say whether no commit since this one has changed the file. It is False for an unknown commit."""
        return bool(commit) and self.path not in self.history.touched_since(commit)

    def mark(self, file: BugFile) -> None:
        """Note in a file's row where its text stands now."""
        file.commit, file.path, file.moves = self.checkout.head, self.path, len(self.checkout.moves)
        if self.blob is None:
            file.standing = RecordText.GitStatus.UNTRACKED
        elif self.checkout.is_blob(file.text.encode(), self.blob):
            file.standing = RecordText.GitStatus.COMMITTED
        else:
            file.standing = RecordText.GitStatus.MODIFIED


class Checkouts:
    def __init__(self, disk: Disk | None = None) -> None:
        self.disk = disk or Disk()
        # By folder: the top of its checkout, and the way down from there.
        self._ways: dict[str, tuple[Path, str] | None] = {}
        self._open: dict[Path, tuple[Checkout, History] | None] = {}
        self._landmarks: dict[Path, set[str]] | None = None
        # Why git could not be asked, by the top of the checkout.
        self.troubles: dict[Path, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close()
        if isinstance(error, GitError):
            raise RefusedError(f"git could not read the history of the records: {error}") from None

    def close(self) -> None:
        """Close the checkouts. They are opened anew if they are needed again."""
        for checkout, _ in filter(None, self._open.values()):
            checkout.close()
        self._open, self._landmarks = {}, None

    def opened(self) -> list[Place]:
        """List the top of each checkout that is open."""
        return [Place(checkout, history, "", self.disk) for checkout, history in filter(None, self._open.values())]

    def have_moved(self) -> bool:
        return any(checkout.has_moved() for checkout, _ in filter(None, self._open.values()))

    def refresh(self) -> None:
        """Forget what git said, if someone has used it meanwhile."""
        if self.have_moved():
            self.close()

    def place(self, folder: str, name: str) -> Place | None:
        way = self._way_to(folder)
        if way is None:
            return None
        top, prefix = way
        if top not in self._open:
            self._open[top] = self._opened(top)
        opened = self._open[top]
        return Place(*opened, prefix + name, self.disk) if opened else None

    def _way_to(self, folder: str) -> tuple[Path, str] | None:
        if folder not in self._ways:
            self._ways[folder] = None
            if is_folder(folder) and (top := self.disk.top_of(folder)):
                self._ways[folder] = top, "".join(f"{part}/" for part in Path(folder).relative_to(top).parts)
        return self._ways[folder]

    def _opened(self, top: Path) -> tuple[Checkout, History] | None:
        try:
            checkout = self.disk.open(top)
        except GitError as error:
            if _NO_COMMIT not in str(error):
                self.troubles[top] = str(error).partition("\n")[0].removeprefix("fatal: ")
            return None
        if checkout is None:
            return None
        return checkout, History(checkout, self._known_commits, self.disk.parents)

    def _known_commits(self) -> dict[Path, set[str]]:
        """Collect every commit at which a record was seen, by the checkout that it was seen in."""
        if self._landmarks is None:
            self._landmarks = defaultdict(set)
            sources = ((BugFile, "folder"), (FormerText, "folder"), (LogReading, "folder"), (FileNote, "place"))
            for model, column in sources:
                for folder, commit in model.objects.exclude(commit="").values_list(column, "commit").distinct():
                    way = self._way_to(folder)
                    self._landmarks[way[0] if way else Path(folder)].add(commit)
        # Records from these are being taken in right now.
        for place in self.opened():
            self._landmarks[place.checkout.top].add(place.checkout.head)
        return self._landmarks
