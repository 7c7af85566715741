"""Gives its line breaks back to a record that lost them all."""

import re

from scenarios.records.sections import HEADINGS, after_comments

_QUOTED = r""""(?:[^"\\]|\\.)*+"|(?<=[ \[,])'(?:[^']|'')*+'"""
_FRONT = re.compile(rf"{_QUOTED}|(?P<open>[\[{{])|(?P<close>[\]}}])|(?<= )(?:(?P<end>---)|(?P<key>[\w-]+:)|-)(?= |$)")
_HEADING = re.compile(rf"(?<!\S)## +({'|'.join(HEADINGS)}):?(?= |$)", re.IGNORECASE)


def is_flat(text: str) -> bool:
    text = text.strip()
    return "\n" not in text and "\r" not in text and (text.startswith("--- ", after_comments(text)) or " ## " in text)


def reflow(text: str) -> str:
    start = after_comments(text)
    front, body = _split(text[start:].strip())
    front = f"{text[:start].strip()}\n{front}".lstrip()
    body = _HEADING.sub(r"\n\n## \1\n", body)
    before, heading, references = body.partition("## References\n")
    body = before + heading + re.sub(r" (?=- \w+: )", "\n", references)
    return front + "\n".join(line.strip() for line in body.split("\n")) + "\n"


def _split(text: str) -> tuple[str, str]:
    if not text.startswith("--- "):
        return "", text
    lines, start, depth = [], 0, 0
    for mark in _FRONT.finditer(text):
        depth += (mark.lastgroup == "open") - (mark.lastgroup == "close")
        so_far = text[start : mark.start()]
        is_item = mark[0] == "-" and (so_far.startswith("- ") or so_far.endswith(": "))
        if not depth and (is_item or mark.lastgroup in ("key", "end")):
            lines.append(so_far.rstrip())
            start = mark.start()
            if mark.lastgroup == "end":
                return "\n".join([*lines, "---", "", ""]), text[mark.end() :]
    return "---\n", text[4:]
