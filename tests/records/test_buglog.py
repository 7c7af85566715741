import json

import pytest

from scenarios.errors import InputError
from scenarios.records.buglog import read_buglog
from tests.support.records import entry


@pytest.mark.parametrize("wrap", ["%s", "\ufeff%s", '{"next_id": 2, "Bugs": %s}'])
def test_an_entry_becomes_a_record_in_any_wrapping(wrap):
    given = entry(file="a.c (x, y); b.c", fix="Count\0.", related_bugs=["bug-2"], occurrences=3, env={"os": "linux"})
    [found] = read_buglog(wrap % json.dumps([given]))
    assert found.values == {
        "legacy": True,
        "timestamp": "2026-02-01T09:00:00Z",
        "title": "The pager skips a row",
        "section:Description": "The pager skips a row",
        "files": ["a.c (x, y)", "b.c"],
        "section:Fix": "Count\ufffd.",
        "related": ["bug-2"],
        "occurrences": 3,
        "extra:env": '{"os": "linux"}',
    }


def test_an_entry_without_an_id_gets_one_from_its_date_and_message_alone():
    same = [
        {"date": "2026-03-04", "error_message": "Hangs"},
        {"timestamp": "2026-03-04T00:00:00Z", "error_message": "Hangs", "fix": "x"},
    ]
    first, second, other = read_buglog(json.dumps([*same, {"date": "2026-03-04", "error_message": "Exits"}]))
    assert first.id == second.id != other.id
    assert first.id.startswith("bug-20260304-")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n{"id": 1,}]', "line 2: not valid JSON: .*comma"),
        ("[" * 40 + "]" * 40, "deeper than the limit of 32"),
        ("[" * 100_000, "deeper than the limit of 32"),
        ('[{"id": 1}, 7]', "entry 2: it must be an object"),
        (json.dumps([entry(fix="x" * 2**21)]), "entry 1: it is larger than the limit of 2 MB"),
    ],
    ids=["syntax", "deep", "very deep", "no object", "large"],
)
def test_a_bad_log_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_buglog(text)
