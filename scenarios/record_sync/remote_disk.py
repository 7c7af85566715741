"""The files and checkouts of a client, as far as it has told of them.

What it has not told is noted as a question, and "there is none" stands in for the answer. So one attempt at a plan
finds many questions at once. Such a plan is never stored: `require_answers` ends it.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from scenarios.client.records import Answers, GitAnswers, GitQuestions, Questions
from scenarios.git.checkout import Change, Checkout, Move, Step
from scenarios.git.graph import Parents
from scenarios.git.program import GitError
from scenarios.record_sync.disk import Disk

_MISSING = "some commits are missing from the checkout"


class UnansweredError(Exception):
    def __init__(self, questions: Questions) -> None:
        self.questions = questions


class RemoteDisk(Disk):
    """A client's files and checkouts, as far as it has answered questions about them.

    Its paths are as `ann@laptop:/home/ann/xce`. Any others are the server's, or a third machine's.
    """

    def __init__(self, account: str, machine: str, answers: Answers) -> None:
        self._prefix = f"{account}@{machine}:"
        self._answers = answers
        self._questions = Questions()

    def key_for(self, clients_path: str) -> str:
        return self._prefix + clients_path

    def _clients_path(self, key: str | Path) -> str | None:
        if not str(key).startswith(self._prefix):
            return None
        return str(key).removeprefix(self._prefix) or "/"

    def key_of(self, folder: Path) -> str:
        return str(folder)

    def read(self, path: Path) -> str | None:
        asked = self._clients_path(path)
        assert asked
        if asked not in self._answers.texts:
            self._questions.texts.append(asked)
            return None
        answer = self._answers.texts[asked]
        if answer.error:
            raise OSError(0, answer.error)
        if answer.data is None:
            return None
        return answer.data.decode(errors="surrogateescape")

    def text(self, folder: str, name: str) -> str | None:
        if self._clients_path(folder) is None:
            return super().text(folder, name)
        try:
            return self.read(Path(folder, name))
        except OSError:
            return None

    def exists(self, path: Path) -> bool:
        asked = self._clients_path(path)
        if asked is None:
            return super().exists(path)
        if asked not in self._answers.present:
            self._questions.present.append(asked)
        return self._answers.present.get(asked, False)

    def files_below(self, folder: Path) -> list[str]:
        asked = self._clients_path(folder)
        assert asked
        if asked not in self._answers.listings:
            self._questions.listings.append(asked)
        return self._answers.listings.get(asked, [])

    def top_of(self, folder: str) -> Path | None:
        asked = self._clients_path(folder)
        if asked is None:
            return super().top_of(folder)
        if asked not in self._answers.tops:
            self._questions.tops.append(asked)
        top = self._answers.tops.get(asked)
        if top is None or not Path(asked).is_relative_to(top):
            return None
        return Path(self.key_for(top))

    def open(self, top: Path) -> Checkout | None:
        asked = self._clients_path(top)
        if asked is None:
            return super().open(top)
        if asked in self._answers.troubles:
            raise GitError(self._answers.troubles[asked])
        questions = self._questions.checkouts.setdefault(asked, GitQuestions())
        if asked not in self._answers.checkouts:
            return None
        return _ToldCheckout(top, self._answers.checkouts[asked], questions)

    def require_answers(self) -> None:
        asked = self._questions
        checkouts = {}
        for top, questions in asked.checkouts.items():
            if top not in self._answers.checkouts or questions != GitQuestions():
                checkouts[top] = questions
        if asked.tops or asked.texts or asked.present or asked.listings or checkouts:
            raise UnansweredError(asked.model_copy(update={"checkouts": checkouts}))


class _ToldCheckout(Checkout):
    """A checkout that answers from what the client has told, and runs no git."""

    def __init__(self, top: Path, answers: GitAnswers, questions: GitQuestions) -> None:
        self.top = top
        self.head, self.branch, self.is_shallow = answers.head, answers.branch, answers.is_shallow
        self.refs, self.stashes = answers.refs, answers.stashes
        self.moves = [Move(*move) for move in answers.moves]
        self._answers, self._questions = answers, questions
        self._changes = {}

    def close(self) -> None:
        """Do nothing, since nothing is open."""

    def has_moved(self) -> bool:
        """Say no, since the client itself stops if its checkout moves."""
        return False

    def parents(self, tips: Iterable[str]) -> Parents:
        """Return the history of HEAD and the branches. Any other tip is remembered from the sync that saw it."""
        return self._answers.parents

    def files(self, commit: str) -> dict[str, str]:
        if commit not in self._answers.trees:
            if commit not in self._questions.trees:
                self._questions.trees.append(commit)
            return {}
        tree = self._answers.trees[commit]
        if tree is None:
            raise GitError(_MISSING)
        return tree

    def read(self, name: str) -> bytes | None:
        if name not in self._answers.blobs:
            self._questions.blobs.append(name)
        return self._answers.blobs.get(name)

    def _ask_changes(self, steps: Sequence[Step]) -> list[dict[str, Change]]:
        found = []
        for step in steps:
            name = f"{step.before}..{step.after}"
            if name not in self._answers.steps:
                self._questions.steps.append(name)
            changes = self._answers.steps.get(name, {})
            if changes is None:
                raise GitError(_MISSING)
            found.append({path: Change(*blobs) for path, blobs in changes.items()})
        return found
