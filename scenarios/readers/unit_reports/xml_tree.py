"""From a file's bytes to its tree, or to the reason why it is no whole JUnit file."""

import json
import re
from codecs import BOM_UTF8
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers.expat import errors

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from scenarios.errors import InputError
from scenarios.text import MAX_NESTING, check_size, quoted

MAX_ELEMENTS = 1_000_000
MAX_ATTRIBUTES = 100
MAX_ALL_ATTRIBUTES = 2_000_000
_START_TAG = re.compile(r"<\w[^<>]*+")
_CROWDED_TAG = re.compile(rf"""<[^\s<>]++(?:\s++[^\s=<>]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+')){{{MAX_ATTRIBUTES + 1}}}""")
_USED_ATTRIBUTES = {"name", "classname", "status", "result", "message", "errors", "failures", "time", "id"}
# cmocka appends a root element for each of a program's groups.
_BETWEEN_GROUPS = re.compile(rb"</testsuites>(\s*)<testsuites>")
_CUT_SHORT = {
    errors.codes[message]
    for message in (
        errors.XML_ERROR_NO_ELEMENTS,
        errors.XML_ERROR_UNCLOSED_TOKEN,
        errors.XML_ERROR_PARTIAL_CHAR,
        errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}
_HOW_TO_GET_ONE = "give meson-logs/testlog.json from meson, or what pytest writes with --junitxml"


def read_tree(data: bytes, source: str) -> Element:
    """Parse a file whose root is a <testsuites> or a <testsuite>."""
    check_size(len(data), source)
    content = data.removeprefix(BOM_UTF8).lstrip()  # XML allows nothing before its declaration.
    if not content:
        raise InputError("it is empty; the tests may not have run", source=source)
    try:
        return _parse(content, source)
    except DefusedXmlException:
        raise InputError("it declares XML entities, which no test report needs", source=source) from None
    except ParseError as error:
        blank_lines = data.count(b"\n", 0, len(data) - len(content))
        raise InputError(_cause(error, content), source=source, line=error.position[0] + blank_lines) from None
    except (LookupError, ValueError):
        raise InputError("it names an encoding that cannot be read; save it as UTF-8", source=source) from None


def _count_attributes(text: str, source: str) -> None:
    """Refuse too many, ahead of the parser, which would take a quarter of a minute to read them all."""
    if text.count("=") > MAX_ALL_ATTRIBUTES:
        in_tags = (tag[0].count('="') + tag[0].count("='") for tag in _START_TAG.finditer(text))
        if sum(in_tags) > MAX_ALL_ATTRIBUTES:
            raise InputError(f"it has more attributes than the limit of {MAX_ALL_ATTRIBUTES:,}", source=source)
    if _CROWDED_TAG.search(text):
        raise InputError(f"an element has more attributes than the limit of {MAX_ATTRIBUTES}", source=source)


def _parse(content: bytes, source: str) -> Element:
    _count_attributes(content.decode(json.detect_encoding(content), errors="replace"), source)
    parser = DefusedXMLParser(target=_BoundedBuilder(source))
    parser.feed(_BETWEEN_GROUPS.sub(rb"\1", content))
    root: Element = parser.close()
    return root


class _BoundedBuilder(TreeBuilder):
    """Builds the tree without namespaces or unused attributes, and stops at the first limit that is passed."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self._source = source
        self._depth = self._count = 0

    def start(self, tag: Any, attributes: dict[Any, Any], /) -> Element:
        tag = tag.rpartition("}")[2]
        if not self._count and tag not in ("testsuites", "testsuite"):
            self._refuse(f"it is not JUnit XML: it starts with {quoted(f'<{tag}>')}; {_HOW_TO_GET_ONE}")
        self._depth, self._count = self._depth + 1, self._count + 1
        if self._depth > MAX_NESTING:
            self._refuse(f"it nests deeper than the limit of {MAX_NESTING}")
        if self._count > MAX_ELEMENTS:
            self._refuse(f"it has more elements than the limit of {MAX_ELEMENTS:,}")
        if self._depth > 1:  # The root's attributes show which tool wrote the file.
            attributes = {name: value for name, value in attributes.items() if name in _USED_ATTRIBUTES}
        return super().start(tag, attributes)

    def end(self, tag: Any, /) -> Element:
        self._depth -= 1
        return super().end(tag.rpartition("}")[2])

    def _refuse(self, reason: str) -> NoReturn:
        raise InputError(reason, source=self._source)


def _cause(error: ParseError, content: bytes) -> str:
    """Say why the file cannot be parsed, without quoting it: a log that was sent by mistake may hold secrets."""
    if b"<" not in content[:4]:
        return f"it is not JUnit XML; {_HOW_TO_GET_ONE}"
    if error.code in _CUT_SHORT:
        return "it is cut short, as when a run is killed; run the tests again"
    if error.code == errors.codes[errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT]:
        return "more follows the end of the report; give each report as a file of its own"
    return f"its XML is damaged at column {error.position[1] + 1}: {errors.messages[error.code]}"
