"""A command's output: plain text, or in colour and with a progress bar where a person is watching."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, TYPE_CHECKING

from scenarios.text import printable

if TYPE_CHECKING:
    import rich.console

# Text, or text with one of rich's styles.
Piece = str | tuple[str, str]


class Console:
    """Prints a command's results, warnings and progress. rich is loaded only for a terminal, since it takes longer to
    load than a small scenario takes to run.
    """

    def __init__(self, out: IO[str], err: IO[str]) -> None:
        self.out = out
        self.err = err
        self.is_watched = out.isatty()
        self._is_coloured = self.is_watched or bool(os.environ.get("FORCE_COLOR"))

    @cached_property
    def _rich(self) -> "rich.console.Console":
        import rich.console

        return rich.console.Console(file=self.out, highlight=False, soft_wrap=True)

    def say(self, *pieces: Piece) -> None:
        """Print one line of a result."""
        styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
        safe = [(printable(text, keep="\t"), style) for text, style in styled]
        if self._is_coloured:
            from rich.text import Text

            self._rich.print(Text.assemble(*safe))
        else:
            self.out.write("".join(text for text, _ in safe) + "\n")

    def warn(self, text: str) -> None:
        if self.is_watched and self.err.isatty():
            for line in text.split("\n"):
                self.say((line, "yellow"))  # It must go through rich, or the progress bar would draw over it.
        else:
            self.out.flush()
            self.err.write(printable(text, keep="\n\t") + "\n")

    @contextmanager
    def progress(self, total: int, what: str) -> Iterator[Callable[[], None]]:
        """Show a progress bar, and yield what to call when one more is done."""
        if not self.is_watched:
            yield self.out.flush
            return
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

        columns = (what, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
        with Progress(*columns, console=self._rich, transient=True) as bar:
            task = bar.add_task(what, total=total)
            yield lambda: bar.advance(task)

    @contextmanager
    def status(self, what: str) -> Iterator[Callable[[str], None]]:
        """Show a spinner where a person is watching. Yields what to call with the latest line of the work."""
        if not self.is_watched:
            self.out.flush()
            yield lambda line: None
            return
        from rich.text import Text

        def text(line: str = "") -> Text:
            room = max(self._rich.width - len(what) - 6, 0)
            return Text.assemble(printable(what), "  ", (printable(line)[:room], "dim"))

        with self._rich.status(text()) as spinner:
            yield lambda line: spinner.update(text(line))
