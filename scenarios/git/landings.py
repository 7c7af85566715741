"""A history as its main line saw it, where a merge stands for the branch that it brought in."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scenarios.git.program import ask

_PLAIN_LOG = ("log", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8")
_FIRST_PARENTS = ("--first-parent", "--diff-merges=first-parent", "--root", "--reverse")


class Logged(NamedTuple):
    parents: list[str]
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()


def read_log(folder: Path, revisions: Sequence[str]) -> dict[str, Logged]:
    """Read commits with their whole messages. Each comes before its parents."""
    printed = ask(folder, *_PLAIN_LOG, "-z", "--topo-order", "--format=%H %P%n%B", *revisions, "--")
    log = {}
    for entry in printed.decode(errors="replace").split("\0")[:-1]:
        header, _, message = entry.partition("\n")
        commit, *parents = header.split()
        log[commit] = Logged(parents, message)
    return log


def landings(log: dict[str, Logged], tips: Sequence[str]) -> dict[str, str]:
    """Map each commit to the one that brought it to the first parents of a tip: itself, or a merge."""
    landed: dict[str, str] = {}
    for tip in tips:
        line = []
        while tip in log and tip not in landed:
            line.append(tip)
            tip = next(iter(log[tip].parents), "")
        for landing in reversed(line):
            waiting = [landing]
            while waiting:
                commit = waiting.pop()
                if commit in log and commit not in landed:
                    landed[commit] = landing
                    waiting += log[commit].parents
    return landed


def first_added(folder: Path, tip: str, pathspecs: Sequence[str]) -> dict[str, str]:
    """Map each path to the commit of the main line that first added the file, under whatever name."""
    options = ("-z", "--format=%H", "--name-status", "--find-renames", "--diff-filter=AR")
    printed = ask(folder, *_PLAIN_LOG, *_FIRST_PARENTS, *options, tip, "--", *pathspecs, may_fetch=True)
    added: dict[str, str] = {}
    commit, words = "", iter(os.fsdecode(printed).split("\0"))
    for word in map(str.strip, words):
        if word == "A":
            added.setdefault(next(words), commit)
        elif word.startswith("R"):
            origin = added.get(next(words), commit)
            added.setdefault(next(words), origin)
        else:
            commit = word
    return added


def added_words(folder: Path, tip: str, pathspecs: Sequence[str]) -> Iterator[tuple[str, set[str]]]:
    """Yield each commit of the main line that changed some files, with the words that it added. The oldest is first."""
    options = ("--format=%x00%H", "--patch", "--unified=0", "--no-renames", "--no-ext-diff", "--no-textconv")
    printed = ask(folder, *_PLAIN_LOG, *_FIRST_PARENTS, *options, tip, "--", *pathspecs, may_fetch=True)
    for entry in printed.decode(errors="replace").split("\n\0"):
        commit, _, patch = entry.lstrip("\0").partition("\n")
        added = "".join(re.findall(r"^\+.*", patch, re.M))
        yield commit, set(re.findall(r"\w+", added.casefold()))
