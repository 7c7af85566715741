"""What a commit's message says that it fixes."""

import re

from scenarios.records import ids

_VERB = r"(?:fix(?:e[sd]|ing)?|close[sd]?|closing|resolve[sd]?|resolving)"
_NAME = rf"(?:{ids.PATTERN}|#[0-9]{{1,9}}(?!\w))(?!['’]s|-\w)"
_NAMES = rf"{_NAME}(?:(?:,? and |, ?| ?[&/+] ?| ){_NAME})*"
_CLAIM = re.compile(rf"(?<![\w/-]){_VERB}(?::? +(?:for |issues? |bugs? )?|\(|/)[(\[]?(?P<names>{_NAMES})", re.I)
_DENIAL = re.compile(r"(?:\bnot|n['’]t|\bnever|\bwithout|\bno longer|\bwont)(?: (?:yet|fully|really|quite|a))? $", re.I)
# Subjects that have the bug apart from the verb. A `(#12)` at the end would be the number of a squashed pull request.
_SUBJECTS = (
    re.compile(rf"\[?(?P<names>{_NAMES})[\]:]+ +{_VERB}\b", re.I),
    re.compile(rf"{_VERB}\b.*\((?P<names>{ids.PATTERN})\)(?: \(#[0-9]+\))?\.?$", re.I),
)
_ONE_NAME = re.compile(_NAME, re.I)
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
_REVERT_SUBJECT = re.compile(r'(?:Revert[ :]+")+', re.I)
_HAS_VERB = re.compile("fix|clos|resolv", re.I)


def fixed_in(message: str) -> set[str]:
    """Return the keys of the bugs, and the issues as `#269`, that a message claims to fix."""
    if not _HAS_VERB.search(message):
        return set()
    subject = message.partition("\n")[0].strip()
    if (reverts := _REVERT_SUBJECT.match(subject)) and reverts[0].count('"') % 2:
        return set()
    text = re.sub(r"[ \t]*\n(?!\n)[ \t]*|\t", " ", message)  # A sentence may be wrapped anywhere.
    claims = [
        each for each in _CLAIM.finditer(text) if not _DENIAL.search(text, max(each.start() - 30, 0), each.start())
    ]
    claims += filter(None, (pattern.match(subject) for pattern in _SUBJECTS))
    return {ids.key_of(name) for claim in claims for name in _ONE_NAME.findall(claim["names"])}


def reverted_by(message: str) -> list[str]:
    """Return the commits that a message of `git revert` says are undone."""
    return _REVERTS.findall(message)
