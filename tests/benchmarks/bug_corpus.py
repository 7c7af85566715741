"""Made-up bug records of 4 KB, the same on every run."""

import itertools
import random
from datetime import UTC, datetime, timedelta

from scenarios.records.dates import write_date
from scenarios.records.writer import lay_out

LABELS = [f"area-{letter}" for letter in "abcdefghij"]
RARE_WORD = "quarantine"  # in 2% of the records
COMMON_WORD = "scheduler"  # in all of them
# Seven public logs of the team's format have 586 distinct messages in 1,507 entries.
_NEW_MESSAGES = 586 / 1507

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def records(count):
    """(id, values, text) of each. Words and tags follow Zipf's law; each record has one of ten labels."""
    chance = random.Random(1800)
    words = ["".join(chance.choices(_SYLLABLES, k=chance.randint(2, 4))) for _ in range(8000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def prose(length):
        return " ".join(chance.choices(words, cum_weights=weights, k=length))

    messages = []
    for number in range(1, count + 1):
        # The more often a message has been reported, the likelier it is to be reported again.
        if not messages or chance.random() < _NEW_MESSAGES:
            messages.append(prose(8).capitalize())
        else:
            messages.append(chance.choice(messages))
        reported = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=30 * number)
        topics = chance.choices(words[:400], cum_weights=weights[:400], k=4)
        values = {
            "title": f"{messages[-1]} {number}",
            "status": chance.choice(["open", "open", "in-progress", "fixed", "fixed", "fixed", "wontfix"]),
            "status_updated": str(reported.date()),
            "component": chance.choice(["core", "controller", "worker", "apiserver", "cli"]),
            "severity": chance.choice(["critical", "high", "medium", "low", "unknown"]),
            "timestamp": write_date(reported),
            "last_seen": write_date(reported),
            "occurrences": 1,
            "files": [f"src/{word}.c" for word in chance.sample(words[:900], 2)],
            "tags": list(dict.fromkeys([LABELS[number % 10], *topics])),
            "related": [f"bug-{chance.randint(1, number)}"],
            "legacy": number < count * 0.8,
            "section:Description": f"{prose(60)} {COMMON_WORD} {prose(60)}.",
            "section:Root cause": f"{prose(100)} {RARE_WORD if number % 50 == 0 else 'and'} {prose(100)}.",
            "section:Fix": f"`{prose(2)}` {prose(150)}.",
        }
        yield f"bug-{number}", values, lay_out(f"bug-{number}", values)
