"""Cutting a source file into its tests and helpers, in Python and in languages with C's braces."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

_WORD = re.compile(r"\w+")
_HEADER_SUFFIXES = (".h", ".hh", ".hpp")
C_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".go", *_HEADER_SUFFIXES)
_C_TOKEN = re.compile(
    r"""(?P<comment>//.*|/\*[\s\S]*?\*/)|(?P<directive>^[ \t]*\#(?:\\\n|.)*)"""
    r"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|\w+|\S""",
    re.MULTILINE,
)
# Of a definition's tokens with spaces between them: `TEST ( Suite , Name ) {`, `#define NAME`, `class Name {`, Go's
# `func ( q * Queue ) Name (`, or `int name (`.
_C_NAME = re.compile(
    r"^\w*TEST\w* \( \w+ , (\w+) \)|^\s*#\s*define\s+(\w+)|^(?:class|struct|type) (\w+) (?:[:{]|struct|final)"
    r"|^func \( [^)]*\) (\w+)|(\w+) [(\[=]"
)
# What other files cannot use, unless it stands in a header.
_C_PRIVATE = re.compile(r"static |\s*#|\w*TEST\w* \(|\w+ main \(")
_FIXTURE = re.compile(r"set_?up|tear_?down|^testmain$", re.IGNORECASE)
# The head of a function that is named as a test, or that takes cmocka's state.
_C_TEST = re.compile(r"[^{=]*(?:test|void \* \*)[^{=]*\{", re.IGNORECASE)


class Definition(NamedTuple):
    """A function, class, macro or variable. Its `name` is in lower case.

    It `is_fixture` if a framework may run it around any test, and `is_shared` if any file that is linked can use it.
    """

    name: str
    text: str
    is_test: bool = False
    is_fixture: bool = False
    is_shared: bool = False


def words_in(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.casefold()))


def definitions_in(file_name: str, source: bytes) -> list[Definition]:
    """List what a file defines. There is nothing for a file in another language, or one that cannot be parsed."""
    if file_name.endswith(".py"):
        return list(_in_python(source))
    if file_name.endswith(C_SUFFIXES):
        return list(_in_c(source, is_header=file_name.endswith(_HEADER_SUFFIXES)))
    return []


def _is_fixture(name: str) -> bool:
    return bool(_FIXTURE.search(name)) and not name.casefold().startswith("test_")


def _in_python(source: bytes) -> Iterator[Definition]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return
    lines = source.splitlines()
    methods = [node for each in module.body if isinstance(each, ast.ClassDef) for node in each.body]
    for node in [*module.body, *methods]:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from (Definition(each.asname.casefold(), each.name) for each in node.names if each.asname)
            continue
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            first = min(each.lineno for each in [node, *node.decorator_list])
            names, is_test = [node.name], "test" in node.name.casefold()
        else:
            stored = [each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
            first, names, is_test = node.lineno, [each.id for each in stored], False
        text = b"\n".join(lines[first - 1 : node.end_lineno]).decode(errors="replace")
        is_autouse = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and "autouse" in text
        yield from (Definition(name.casefold(), text, is_test, is_autouse or _is_fixture(name)) for name in names)


def _in_c(source: bytes, *, is_header: bool) -> Iterator[Definition]:
    for text in _top_level(source.decode("utf-8-sig", "replace").replace("\r\n", "\n")):
        if named := _C_NAME.search(text):
            name, is_shared = "".join(named.groups("")).casefold(), is_header or not _C_PRIVATE.match(text)
            yield Definition(name, text, bool(_C_TEST.match(text)), _is_fixture(name), is_shared)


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
