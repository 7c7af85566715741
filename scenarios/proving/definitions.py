"""Cutting a test out of its source file, in Python and in languages with C's braces."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

_WORD = re.compile(r"\w+")
_C_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".go")
_C_TOKEN = re.compile(
    r"""(?P<comment>//.*|/\*[\s\S]*?\*/)|(?P<directive>^[ \t]*\#(?:\\\n|.)*)"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|\w+|\S""",
    re.MULTILINE,
)
# Of a definition's tokens with spaces between them: `TEST ( Suite , Name ) {`, `#define NAME`, or `int name (`.
_C_NAME = re.compile(r"^\w*TEST\w* \( \w+ , (\w+) \)|^\s*#\s*define\s+(\w+)|(\w+) [(\[=]")
# The head of a function that is named as a test, or that takes cmocka's state.
_C_TEST = re.compile(r"[^{=]*(?:test|void \* \*)[^{=]*\{", re.IGNORECASE)


class Definition(NamedTuple):
    """A function, class, macro or variable. Its `name` is in lower case."""

    name: str
    text: str
    is_test: bool


class Definitions:
    """What one file defines. It is empty for a file in another language, or one that cannot be parsed."""

    def __init__(self, path: str, source: bytes) -> None:
        self._by_name: dict[str, list[Definition]] = defaultdict(list)
        for each in _in_python(source) if path.endswith(".py") else _in_c(source) if path.endswith(_C_SUFFIXES) else ():
            self._by_name[each.name].append(each)

    def of_test(self, name: str) -> list[str]:
        """Return the text of a test, and of the helpers, fixtures and constants that it leads to in this file."""
        if not any(each.is_test for each in self._by_name.get(name, ())):
            return []
        texts, waiting, seen = [], [name], {name}
        while waiting:
            for each in self._by_name[waiting.pop()]:
                texts.append(each.text)
                used = {word for word in _WORD.findall(each.text.casefold()) if word in self._by_name} - seen
                seen |= used
                waiting += used
        return sorted(set(texts))  # A neighbour may declare the same function again.


def _in_python(source: bytes) -> Iterator[Definition]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return
    lines = source.splitlines()
    methods = [node for each in module.body if isinstance(each, ast.ClassDef) for node in each.body]
    for node in [*module.body, *methods]:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            first = min(each.lineno for each in [node, *node.decorator_list])
            names, is_test = [node.name], "test" in node.name.casefold()
        else:
            stored = [each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
            first, names, is_test = node.lineno, [each.id for each in stored], False
        text = b"\n".join(lines[first - 1 : node.end_lineno]).decode(errors="replace")
        yield from (Definition(name.casefold(), text, is_test) for name in names)


def _in_c(source: bytes) -> Iterator[Definition]:
    for text in _top_level(source.decode("utf-8-sig", "replace").replace("\r\n", "\n")):
        if named := _C_NAME.search(text):
            yield Definition("".join(named.groups("")).casefold(), text, bool(_C_TEST.match(text)))


def _top_level(source: str) -> Iterator[str]:
    """Yield each declaration and directive outside any braces, without its comments and layout."""
    tokens: list[str] = []
    depth = 0
    for token in _C_TOKEN.finditer(source):
        if token["directive"] and not tokens:
            yield token[0]
        elif not token["comment"]:
            tokens.append(token[0])
            depth += (token[0] == "{") - (token[0] == "}")
            if depth == 0 and token[0] in ("}", ";"):
                yield " ".join(tokens)
                tokens = []
