"""Making a scenario file say something else, while its comments and layout stay.

The file is walked beside two texts from the writer: one of what it says now, and one of what it is to say. Only where
those two differ is the file touched.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import yaml

from scenarios.cluster import Attachment, Document
from scenarios.errors import InputError, RefusedError
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.scenario_writer import write_scenario

_LINE_END = re.compile(r"\r\n?|\n")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_BARE_IN_JSON = re.compile(r"true|false|-?(0|[1-9]\d*)(\.\d+)?")
_BARE_IN_YAML = re.compile(r"\w([\w. /=-]*\w)?")


def rewritten(text: str, wanted: Document) -> str:
    """Edit a scenario file's text until it holds `wanted`, keeping its comments and layout.

    The result is read back, so it is never wrong. Its slug stays as the file spells it.
    """
    present = read_scenario(text)
    wanted = replace(wanted, slug=present.slug, files=tuple(Attachment(each.name) for each in wanted.files))
    if wanted == present:
        return text
    first_line_end = _LINE_END.search(text)
    line_end = "\n"
    if first_line_end:
        line_end = first_line_end[0]
    file = _Text(_LINE_END.sub("\n", text).removesuffix("\n") + "\n")
    old, new = _Text(write_scenario(present)), _Text(write_scenario(wanted))
    # A block is easier to read, but would swallow a comment below it that is indented as deeply.
    for as_blocks in (True, False):
        edited = _Editor(file, old, new, as_blocks).edited().replace("\n", line_end)
        try:
            if read_scenario(edited) == wanted:
                return edited
        except InputError:
            continue
    raise RefusedError("the change cannot be made in its layout, perhaps since an alias shares that part")


class _Member(NamedTuple):
    """A key with its value, or an item of a list. `body` is where its colon or dash ends."""

    key: Any
    value: Any
    start: int
    body: int
    end: int


class _Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


class _Text:
    def __init__(self, text: str) -> None:
        self.text = text
        # JSON spells an emoji as two escapes, which YAML does not allow. Only their length matters here.
        self.root = yaml.compose(_SURROGATE.sub(r"\\u00", text), yaml.CBaseLoader)

    def members(self, node: Any) -> list[_Member]:
        found = []
        for entry in node.value:
            if isinstance(node, yaml.MappingNode):
                key, value = entry
                start, body = key.start_mark.index, self.text.find(":", key.end_mark.index) + 1
            else:
                key, value = None, entry
                start = body = value.start_mark.index
                if not node.flow_style:
                    start = self.text.rfind("-", 0, start)
                    body = start + 1
            found.append(_Member(key, value, start, body, self._end(value)))
        return found

    def _end(self, node: Any) -> int:
        """Return where a node ends, without the blank lines and comments that the parser counts as part of a block."""
        while _is_block_collection(node):
            if isinstance(node, yaml.MappingNode):
                _, node = node.value[-1]
            else:
                node = node.value[-1]
        start, end = node.start_mark.index, int(node.end_mark.index)
        if _is_block_scalar(node):
            return self.line_end(start + len(self.text[start:end].rstrip()))
        return end

    def of(self, member: _Member) -> str:
        return self.text[member.start : member.end]

    def labels(self, members: list[_Member]) -> list[str]:
        """Label each item by its first line.

        That has its name or command, by which it is known even if the rest has changed.
        """
        first_lines = [self.of(member).partition("\n")[0] for member in members]
        return [line.partition(",")[0].replace("- run: ", "- ") for line in first_lines]

    def line_end(self, index: int) -> int:
        return self.text.index("\n", index)

    def column(self, index: int) -> int:
        return index - self.text.rfind("\n", 0, index) - 1


def _is_block_scalar(node: Any) -> bool:
    return getattr(node, "style", "") in ("|", ">")


def _is_block_collection(node: Any) -> bool:
    return isinstance(node, yaml.CollectionNode) and not node.flow_style


class _Change(NamedTuple):
    """One member of the file, as the writer had it, and as it is to be. It may be absent from any of the three."""

    file: _Member | None
    old: _Member | None
    new: _Member | None


class _Editor:
    def __init__(self, file: _Text, old: _Text, new: _Text, as_blocks: bool) -> None:
        self.file, self.old, self.new = file, old, new
        self.as_blocks = as_blocks
        self.is_json = file.text.lstrip().startswith("{")

    def edited(self) -> str:
        changes = self._changes(self.file.root, self.old.root, self.new.root)
        pieces, done = [], 0
        for edit in sorted(self._edits(self.file.root, changes), key=lambda edit: (edit.start, edit.end)):
            pieces += [self.file.text[done : edit.start], edit.text]
            done = edit.end
        return "".join(pieces) + self.file.text[done:]

    def _changes(self, file: Any, old: Any, new: Any) -> list[_Change]:
        """Line up the members of the three nodes, in the new order.

        Return nothing if they cannot be lined up, or if nothing of the file's would stay.
        """
        if isinstance(file, yaml.ScalarNode) or not type(file) is type(old) is type(new):
            return []
        sides = self.file.members(file), self.old.members(old), self.new.members(new)
        if isinstance(file, yaml.MappingNode):
            changes = list(self._by_key(*sides))
        else:
            changes = list(self._by_place(*sides))
        if not any(change.file and change.new for change in changes):
            return []
        return changes

    def _by_key(self, file: list[_Member], old: list[_Member], new: list[_Member]) -> Iterator[_Change]:
        was = {member.key.value: member for member in old}
        will_be = {member.key.value: member for member in new}
        present = {}
        for member in file:
            key = member.key.value
            if key not in was and key not in will_be:
                key = key.lower()  # The file may have `Title` where the writer has `title`.
            present[key] = member
        for key in will_be | was:
            yield _Change(present.get(key), was.get(key), will_be.get(key))

    def _by_place(self, file: list[_Member], old: list[_Member], new: list[_Member]) -> Iterator[_Change]:
        if len(file) != len(old):
            return
        was, will_be = self.old.labels(old), self.new.labels(new)
        for _, start, end, new_start, new_end in SequenceMatcher(None, was, will_be, autojunk=False).get_opcodes():
            if end - start == new_end - new_start:
                yield from map(_Change, file[start:end], old[start:end], new[new_start:new_end])
            else:
                yield from (_Change(file[place], old[place], None) for place in range(start, end))
                yield from (_Change(None, None, member) for member in new[new_start:new_end])

    def _edits(self, node: Any, changes: Sequence[_Change]) -> Iterator[_Edit]:
        staying = [change.file for change in changes if change.file and change.new]
        previous = None
        for file, old, new in changes:
            is_same = old is not None and new is not None and self.old.of(old) == self.new.of(new)
            if file and new:
                previous = file
                if not is_same:
                    yield from self._changed(node, file, old, new)
            elif file:
                yield self._removed(node, file, changes)
            elif new and not is_same:
                yield self._added(node, new, previous, min(staying, key=lambda member: member.start))

    def _changed(self, parent: Any, file: _Member, old: _Member | None, new: _Member) -> Iterator[_Edit]:
        changes = []
        if old:
            changes = self._changes(file.value, old.value, new.value)
        if changes:
            yield from self._edits(file.value, changes)
        elif parent.flow_style:
            yield _Edit(file.value.start_mark.index, file.end, self._in_flow(new.value))
        else:
            yield self._replaced(file, new)

    def _replaced(self, file: _Member, new: _Member) -> _Edit:
        """Return the edit that replaces a member's value. A comment on the member's first line stays there."""
        text, start = self.file.text, file.value.start_mark.index
        end = self.file.line_end(file.end)
        if _is_block_scalar(file.value):
            comment = text[start : self.file.line_end(start)].lstrip("|>+-0123456789")
        else:
            comment = text[file.end : end]
        first, *others = self._body(new, self.file.column(file.start)).split("\n")
        gap = text[file.body : start]
        if first and gap and not gap.strip(" "):
            first = gap + first.lstrip()
        return _Edit(file.body, end, "\n".join([first + comment, *others]))

    def _removed(self, parent: Any, member: _Member, changes: Sequence[_Change]) -> _Edit:
        if not parent.flow_style:
            return _Edit(member.start - self.file.column(member.start) - 1, self.file.line_end(member.end))
        # One comma goes with it: the one after it if nothing stays in front, and else the one before.
        members = self.file.members(parent)
        place = members.index(member)
        gone = [change.file for change in changes if not change.new]
        if all(earlier in gone for earlier in members[:place]):
            return _Edit(member.start, members[place + 1].start)
        return _Edit(members[place - 1].end, member.end)

    def _added(self, parent: Any, new: _Member, previous: _Member | None, first: _Member) -> _Edit:
        column = self.file.column(first.start)
        gap = "\n" + " " * column
        if parent.flow_style:
            text = self._member_in_flow(new.key, new.value)
            is_on_its_own_line = not self.file.text[first.start - column : first.start].strip()
            if not is_on_its_own_line:
                gap = " "
            gap = "," + gap
        else:
            text = self.new.text[new.start : new.body] + self._body(new, column)
        if previous is None:
            return _Edit(first.start, first.start, text + gap)
        place = previous.end
        if not parent.flow_style:
            place = self.file.line_end(place)
        return _Edit(place, place, gap + text)

    def _body(self, new: _Member, column: int) -> str:
        """Write what follows a member's colon or dash, for one that starts at `column`."""
        first, *others = self.new.text[new.body : new.end].split("\n")
        if others and not self.as_blocks:
            return " " + self._in_flow(new.value)
        own_column = self.new.column(new.start)
        return "\n".join([first, *(line and " " * column + line[own_column:] for line in others)])

    def _in_flow(self, node: Any) -> str:
        if isinstance(node, yaml.MappingNode):
            return "{" + ", ".join(self._member_in_flow(key, value) for key, value in node.value) + "}"
        if isinstance(node, yaml.SequenceNode):
            return "[" + ", ".join(map(self._in_flow, node.value)) + "]"
        bare = _BARE_IN_YAML
        if self.is_json:
            bare = _BARE_IN_JSON
        if not node.style and bare.fullmatch(node.value):
            return str(node.value)
        return json.dumps(node.value, ensure_ascii=not node.value.replace("\n", "").isprintable())

    def _member_in_flow(self, key: Any, value: Any) -> str:
        if key is None:
            return self._in_flow(value)
        if self.is_json:
            name = json.dumps(key.value, ensure_ascii=False)
        else:
            name = self._in_flow(key)
        return f"{name}: {self._in_flow(value)}"
