"""From a file's bytes to its tree, or to the reason why it is no whole JUnit file."""

import io
from codecs import BOM_UTF8
from xml.etree.ElementTree import Element, ParseError
from xml.parsers.expat import errors

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from scenarios.errors import InputError
from scenarios.text import MAX_NESTING, check_size, quoted

MAX_ELEMENTS = 1_000_000
_CUT_SHORT = {
    errors.codes[message]
    for message in (
        errors.XML_ERROR_NO_ELEMENTS,
        errors.XML_ERROR_UNCLOSED_TOKEN,
        errors.XML_ERROR_PARTIAL_CHAR,
        errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}
_HOW_TO_GET_ONE = "meson writes it to meson-logs/testlog.junit.xml, and pytest with --junitxml"


def read_tree(data: bytes, source: str) -> Element:
    """Its root is a <testsuites> or a <testsuite>."""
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


def _parse(content: bytes, source: str) -> Element:
    events = iterparse(io.BytesIO(content), events=("start", "end"))
    root: Element = next(events)[1]
    root.tag = _local_name(root)
    if root.tag not in ("testsuites", "testsuite"):
        reason = f"it is not JUnit XML: it starts with {quoted(f'<{root.tag}>')}, and not <testsuites> or <testsuite>"
        raise InputError(reason, source=source)
    depth = count = 1
    for event, element in events:
        if event == "end":
            depth -= 1
            continue
        element.tag = _local_name(element)
        depth, count = depth + 1, count + 1
        if depth > MAX_NESTING:
            raise InputError(f"it nests deeper than the limit of {MAX_NESTING}", source=source)
        if count > MAX_ELEMENTS:
            raise InputError(f"it has more elements than the limit of {MAX_ELEMENTS:,}", source=source)
    return root


def _local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _cause(error: ParseError, content: bytes) -> str:
    """It quotes nothing: a log that was sent by mistake may hold the environment's secrets."""
    if b"<" not in content[:4]:
        return f"it is not JUnit XML; {_HOW_TO_GET_ONE}"
    if error.code in _CUT_SHORT:
        return "it is cut short, as when a run is killed; run the tests again"
    if error.code == errors.codes[errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT]:
        return "more follows the end of the report; give each report as a file of its own"
    return f"its XML is damaged at column {error.position[1] + 1}: {errors.messages[error.code]}"
