"""Where a section ends, and what is no value at all."""

import pytest

from scenarios.errors import InputError
from scenarios.records.fields import coerce
from scenarios.records.markdown import read_markdown
from scenarios.records.writer import write_markdown
from tests.support.records import record

MERGE = "<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> side"


def read(text):
    return read_markdown(text, "bug-5.md")


def with_key(line):
    return f"---\nid: bug-5\n{line}\nstatus: open\n---\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "line"),
    [
        (record(body=MERGE.format("Doubles.", "Triples.")), 11),
        (with_key(MERGE.format("severity: low", "severity: high")), 3),
        (record(body="Doubles.\n>>>>>>> side"), 12),
        (MERGE.format(record(), record(title="Another")), 1),
    ],
    ids=["section", "front matter", "half removed", "whole file"],
)
def test_conflict_markers_are_refused_as_an_unfinished_merge(text, line, newline):
    with pytest.raises(InputError, match=f"line {line}: it is an unfinished merge"):
        read(text.replace("\n", newline))


def test_a_code_fence_may_quote_conflict_markers():
    body = f"```\n{MERGE.format('a', 'b')}\n```"
    assert read(record(body=body)).values["section:Description"] == body


@pytest.mark.parametrize(
    ("line", "mend"),
    [
        ("title: Same as #269 but for swp", 'title: "Same as #269 but for swp"'),
        ("title: Same as # 269", 'title: "Same as # 269"'),
        ("gitea_issue: #269", 'gitea_issue: "#269"'),
    ],
)
def test_a_value_that_yaml_cuts_at_a_hash_gets_a_warning_whose_mend_works(line, mend):
    [warning] = read(with_key(line)).warnings
    assert warning.endswith(f"quote it: {mend}")
    mended = read(with_key(mend))
    assert mended.warnings == []
    assert "269" in str(mended.values)


@pytest.mark.parametrize("line", ["severity: low  # ask operations", 'title: "Late" #why', "tags: [a] #b"])
def test_a_real_comment_gets_no_warning(line):
    assert read(with_key(line)).warnings == []


@pytest.mark.parametrize("title", ["[repl] pager hangs", "{repl} pager hangs", "'less' hangs", "[repl]: hangs"])
def test_a_title_that_starts_like_a_list_gets_the_hint_to_quote_it(title):
    with pytest.raises(InputError) as refusal:
        read(with_key(f"title: {title}"))
    assert str(refusal.value) == f'line 3: this value needs quotes to be valid YAML; write title: "{title}"'


@pytest.mark.parametrize(
    "body",
    [
        "1. ```sh\n   make\n   ```\n2. Look.",
        "- Open:\n\n  ```\n  never closed",
        "Doubles.\n<!--\n## Fix\nA draft.\n-->",
        "> ## Quoted",
        "Above.\n\n---\n\nBelow.",
    ],
    ids=["fence opens an item", "fence ends with its item", "comment", "quotation", "rule"],
)
def test_sections_end_where_commonmark_says_and_an_edit_leaves_the_rest(body):
    text = record(body=body)
    values = read(text).values
    assert (values["section:Description"], values["section:Fix"]) == (body, "None yet.")
    written = write_markdown("bug-5", values | {"section:Fix": "Count once."}, text, "bug-5.md")
    assert written == text.replace("None yet.", "Count once.")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_underlined_headings_are_headings(newline):
    text = "bug-5: Late\n===========\n\nSummary\n-------\nDoubles.\n\nFix\n---\nNone yet.\n".replace("\n", newline)
    values = read(text).values
    assert values == {"title": "Late", "section:Description": "Doubles.", "section:Fix": "None yet."}
    written = write_markdown("bug-5", values | {"section:Fix": "Count once."}, text, "bug-5.md")
    assert written == text.replace("None yet.", "Count once.")


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("Steps\n---\nRun it.", "### Steps\nRun it."),
        ("<!-- draft", "<!-- draft\n-->"),
        ("<PRE>\nx", "<PRE>\nx\n</pre>"),
        ("<<<<<<< HEAD\nx", " <<<<<<< HEAD\nx"),
        ("1. ```sh\n   make\n   ```", "1. ```sh\n   make\n   ```"),
    ],
)
def test_what_is_typed_into_a_section_cannot_disturb_the_next(typed, kept):
    assert coerce("section:Description", typed) == kept
    assert read(record(body=kept)).values["section:Fix"] == "None yet."
