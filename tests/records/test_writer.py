import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.records.fields import coerce
from scenarios.records.markdown import read_markdown
from scenarios.records.writer import NoSmallEditError, write_markdown
from tests.support.records import record

FOREIGN = """---
ID: BUG-7
Status: To Do  # ask operations
labels:
  - cli
  - drain
note: |
  two
  lines
---
# BUG-7 - 队列

## Summary

Cut short.

## References
- none
"""


def edited(text, changes, public_id=None, signoffs=""):
    found = read_markdown(text, "x.md")
    values = {name: value for name, value in (found.values | changes).items() if value}
    return write_markdown(public_id or found.id, values, text, "x.md", signoffs)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({}, "", ""),
        ({"status": "fixed"}, "To Do", "fixed"),
        ({"tags": ["cli", "a: b"]}, "- drain", '- "a: b"'),
        ({"title": "Reason is cut"}, "队列", "Reason is cut"),
        ({"assignee": "editor"}, "lines\n", 'lines\nassignee: "editor"\n'),
        ({"section:Description": "One.\n\nTwo."}, "Cut short.", "One.\n\nTwo."),
        ({"section:Fix": "Quote it."}, "## References", "## Fix\nQuote it.\n\n## References"),
    ],
)
def test_an_edit_changes_only_its_own_lines(changes, old, new, newline):
    def saved(text):
        return "\ufeff" + text.replace("\n", newline)

    assert edited(saved(FOREIGN), changes) == saved(FOREIGN.replace(old, new))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "changes", "old", "new"),
    [
        (FOREIGN, {"status_note": "PR\xa012"}, "lines\n", 'lines\nstatus_note: "PR\\u00a012"\n'),
        (FOREIGN.replace("# BUG", "<!-- markdownlint-disable -->\n# BUG"), {"title": "New"}, "队列", "New"),
        (FOREIGN.replace("# BUG", "![badge](b.svg)\n# BUG"), {"title": "New"}, "队列", "New"),
        ("<!-- license -->\n" + FOREIGN, {"status": "fixed"}, "To Do", "fixed"),
        ("---\n# why\n  id: bug-1\n---\n", {"status": "fixed"}, "1\n", '1\n  status: "fixed"\n'),
        (
            FOREIGN + "\n## Fix\nOne.\n\n## Fix\nTwo.\n",
            {"section:Root cause": "Why.", "section:Fix (2)": "Two."},
            "## References",
            "## Root cause\nWhy.\n\n## References",
        ),
        ("---\nid: bug-1\n---\n# Late\n", {"title": "bug-1: again"}, "Late", "bug-1: bug-1: again"),
        ("---\nid: bug-1\noccurrences: many # so\n---\n", {"occurrences": 2}, "many", "2"),
        ("---\nid: bug-1 # so\narea: &c cli\nby: *c\n---\n", {"component": "ui"}, "&c cli\nby: *c", "ui\nby: cli"),
    ],
    ids=["no-break space", "comment", "badge", "licence", "indent", "two fixes", "id in title", "count", "anchor"],
)
def test_an_unusual_file_gets_a_small_edit_too(text, changes, old, new, newline):
    assert edited(text.replace("\n", newline), changes) == text.replace(old, new).replace("\n", newline)


def test_an_edit_that_would_need_the_file_rewritten_is_refused():
    with pytest.raises(NoSmallEditError, match="Verification cannot be written"):
        edited(record() + "```\nnever closed\n", {"section:Verification": "Checked."})


def test_a_renamed_key_of_a_log_entry_does_not_hinder_later_edits():
    values = {"status": "open", "extra:Status": "triaged"}
    text = write_markdown("bug-1", values).replace("---\n", "---\n# ours\n", 1)
    assert write_markdown("bug-1", values | {"status": "fixed"}, text, "x.md") == text.replace('"open"', '"fixed"')


def test_a_record_without_line_breaks_is_laid_out_only_once_it_is_edited():
    flat = " ".join(record().split())
    assert edited(flat, {}) == flat
    assert edited(flat, {"status": "fixed"}) == record(status="fixed")


def test_an_id_that_starts_with_a_bracket_stays_out_of_the_title():
    assert read_markdown(write_markdown("[ui]-1", {"title": "Late"}), "x.md").values == {"title": "Late"}


def test_a_new_id_goes_into_the_key_and_the_heading():
    assert edited(record(), {}, "bug-6") == record("bug-6")


def test_sign_offs_go_below_what_a_person_wrote_and_are_no_part_of_the_record():
    text = record() + "\n## Verification\nChecked by hand.\n"
    once = edited(text, {}, signoffs="- first\n## x\n```\n<!-- /xceweb:sign-offs -->")
    assert read_markdown(once, "x.md").values == read_markdown(text, "x.md").values
    twice = edited(once, {}, signoffs="- second")
    assert twice == text + "\n<!-- xceweb:sign-offs -->\n- second\n<!-- /xceweb:sign-offs -->\n"
    assert edited(twice, {}) == twice


def test_editing_an_anchored_value_leaves_its_aliases_their_meaning():
    text = edited("---\nid: bug-1\ncomponent: &c cli\nowner: *c\n---\n", {"component": "core"})
    assert read_markdown(text, "x.md").values == {"component": "core", "extra:owner": "cli"}


def test_keys_that_differ_only_in_case_are_both_written():
    text = write_markdown("bug-1", {"status": "open", "extra:Status": "triaged"})
    assert read_markdown(text, "x.md").values == {"status": "open", "extra:Status_": "triaged"}


PIECES = [
    "## ",
    "# ",
    "```",
    "~~~",
    "---",
    "===",
    "<!--",
    "<pre>",
    "<div>",
    "1. ",
    "<<<<<<< ",
    "\n",
    "\r",
    " ",
    ": ",
    '"',
    "\\",
    "(",
    ")",
    ",",
    "no",
    "\xa0",
    "\0",
    "\x85",
    "😀",
]
TEXT = st.lists(st.sampled_from([*PIECES, "<!-- xceweb:sign-offs -->"]) | st.text(max_size=4), max_size=9).map("".join)
NAMES = ["title", "status", "status_note", "component", "tags", "files", "section:Description", "section:Environment"]


@given(st.sampled_from([record(), FOREIGN, "# bug-1: Bare\n", ""]), st.dictionaries(st.sampled_from(NAMES), TEXT))
def test_whatever_is_typed_reads_back_the_same(base, typed):
    found = read_markdown(base or record(), "x.md")
    values = found.values | {name: coerce(name, text) for name, text in typed.items()}
    values = {name: value for name, value in values.items() if value}
    written = write_markdown(found.id, values, base, "x.md", "- verified")
    assert read_markdown(written, "x.md").values == values
