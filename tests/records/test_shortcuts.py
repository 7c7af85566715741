"""Plain records are read without the Markdown and YAML parsers, and must give what those would."""

from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.records import front_matter, sections
from tests.support.records import record

LINES = [
    *("", "", "text", "## Fix", "## Fix ##", "##\tFix", "##", "## ", "##Fix", "# Title", "### Deeper", "## \u2003"),
    *("```", "```", "````", "```c", "``` a`b", "~~~", "~~~ a`b", "``` ", "```\x0c", "```\u2003", "  ```", "    code"),
    *("- item", "- ```", "- ## In", "  ## In", "> quote", "> ```", "> <!--", "1. item", "[a]: b 'c", "d'", "***"),
    *("---", "===", "-", "<!--", "-->", "<div>", "a <b>", sections.BLOCK_START, "\ttext", "a\0"),
]
VALUES = ['""', '"a b"', '"null"', "null", "true", "007", "[]", '["a"]', '["a, b", ""]', '"é — ]#: \'"', '"a\\tb"']
VALUES += ['" a "', '"a" # b', "a b", '"\u2028"', '"\x85"', '"😀"', '[ "a"]', '"“a”"', '"a\t"']


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(LINES), max_size=7), st.sampled_from([0, 3, 4]))
def test_headings_are_found_as_the_markdown_parser_finds_them(lines, start):
    text = "---\n" + "\n".join(lines)
    assert list(sections._boundaries(text, start)) == list(sections._parsed_boundaries(text, start))


@settings(max_examples=400)
@given(st.dictionaries(st.sampled_from(["id", "tags", "null", "status_note"]), st.sampled_from(VALUES)))
def test_front_matter_is_read_as_the_yaml_parser_reads_it(keys):
    text = "".join(f"{key}: {value}\n" for key, value in keys.items())
    assert front_matter.read_entries(text) == front_matter._read_yaml(text)


def test_a_record_as_the_team_writes_it_takes_both_shortcuts():
    _, front, body = record(tags=["a", "b"], occurrences=2, body="```\n## quoted\n```").split("---\n")
    assert front_matter._read_simple_lines(front)["tags"].value == ["a", "b"]
    assert not sections._NEEDS_PARSING.search(body)
