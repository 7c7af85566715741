import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.errors import RefusedError
from scenarios.readers.capture.steps import as_expect
from scenarios.readers.scenario_edits import with_updated_steps
from scenarios.readers.scenario_file import read_scenario


def with_expects(text, expects):
    steps = read_scenario(text).steps
    return with_updated_steps(text, {place: replace(steps[place], expect=new) for place, new in expects.items()})


HEAD = "slug: one  # größe 🙂\nsteps:\n"
EDITS = {
    "plain": ("- run: a\n  expect: old  # why\n- b\n", "- run: a\n  expect: |  # why\n    new\n- b\n"),
    "deep block": ("- run: a\n  expect: |-\n        old\n\n# end\n", "- run: a\n  expect: |\n        new\n\n# end\n"),
    "folded": ("- Expect: >\n    old\n    text\n  run: a\n", "- Expect: |\n    new\n  run: a\n"),
    "empty block": ("- run: a\n  expect: |\n- b\n", "- run: a\n  expect: |\n    new\n- b\n"),
    "spaces at the end": ("- run: a\n  expect: |\n    old  \n", "- run: a\n  expect: |\n    new\n"),
    "no last line end": ("- run: a\n  expect: old", "- run: a\n  expect: |\n    new\n"),
    "flow": ("- {run: a, expect: 'old'}  # why\n", '- {run: a, expect: "new\\n"}  # why\n'),
    "deep comment": ("- run: a\n  expect: old\n      # why\n", '- run: a\n  expect: "new\\n"\n      # why\n'),
    "anchor": ("- run: a\n  expect: &it old\n", "- run: a\n  expect: &it |\n    new\n"),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", EDITS)
def test_only_the_value_changes(name, line_end):
    before, after = ((HEAD + text).replace("\n", line_end) for text in EDITS[name])
    assert with_expects(before, {0: "new\n"}) == after


def test_json_stays_json_with_its_tabs_and_escapes():
    scenario = {"slug": "one", "title": "🙂", "steps": ["a", {"run": "b", "expect": "old"}]}
    before = json.dumps(scenario, indent="\t")
    scenario["steps"][1]["expect"] = "new\xad\n"
    assert with_expects(before, {1: "new\xad\n"}) == json.dumps(scenario, indent="\t")


SHARED = HEAD + "- {run: a, expect: &it old}\n- {run: b, expect: *it}\n"


def test_an_alias_that_differs_gets_a_text_of_its_own():
    assert with_expects(SHARED, {1: "new"}) == SHARED.replace("*it", '"new"')


@pytest.mark.parametrize(
    ("text", "position"), [(SHARED, 0), (HEAD + "- &first {run: a, expect: old}\n- {<<: *first, run: b}\n", 1)]
)
def test_an_edit_that_would_change_another_step_is_refused(text, position):
    with pytest.raises(RefusedError, match="alias or a merge"):
        with_expects(text, {position: "new"})


@given(st.sampled_from(sorted(EDITS)), st.lists(st.text(" \t#:-|\"'\\a.é\x85\x1b", max_size=5), max_size=4))
def test_any_output_can_be_accepted(name, lines):
    edited = with_expects(HEAD + EDITS[name][0], {0: as_expect(lines)})
    assert read_scenario(edited).steps[0].expect == as_expect(lines)
