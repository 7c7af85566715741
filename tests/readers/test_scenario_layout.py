import json
from dataclasses import replace

import pytest

from scenarios.cluster import Step
from scenarios.errors import RefusedError
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.scenario_layout import rewritten

FILE = """\
# Why this is here: héllo
slug:   s
Title:  Old   # a title
bugs: [bug-1, bug-2]

resources:
- {name: mem, valtype: numeric}   # bytes
- name: os
  valtype: string
workers:
    - name: a
      values: {mem: 2 GB, os: linux}
    # the odd one
    - name: b
      values:
          mem: 1 GB   # small
steps:
    - start   # warm up

    # the point
    - run: info
      expect: |   # as printed
          one
          two
    - {run: last, contains: [x]}
# The end
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Old ", "New "),
        ("bug-1, bug-2", "bug-2"),
        ("bug-1, bug-2", "bug-1, bug-2, bug-3"),
        ("bugs: [bug-1, bug-2]\n", ""),
        ("valtype: numeric}", "valtype: numeric, desc: Memory}"),
        ("  valtype: string\n", "  valtype: string\n  desc: System\n"),
        ("os: linux", "os: bsd"),
        (", os: linux", ""),
        ("mem: 1 GB", "mem: 5"),
        ("# small\n", "# small\n          os: bsd\n"),
        ("    - start   # warm up\n", ""),
        ("    - start ", "    - first\n    - start "),
        ("# warm up\n", "# warm up\n    - run: more\n      expect: |\n        x\n        y\n"),
        ("start   # warm up\n", "run: start   # warm up\n      contains: [ok]\n"),
        ("          one\n          two\n", "        one\n        three\n"),
        ("contains: [x]", "contains: [x, z], lacks: [w]"),
    ],
)
def test_only_what_changes_is_touched(old, new, line_end):
    wanted = FILE.replace(old, new).replace("\n", line_end)
    assert rewritten(FILE.replace("\n", line_end), read_scenario(wanted)) == wanted


def test_a_json_file_stays_json():
    text = json.dumps({"slug": "s", "steps": ["one", {"run": "two", "expect": "a\n"}]}, indent=2)
    wanted = replace(read_scenario(text), title="T", steps=(Step("one", "x\ny\n"), Step("two", "b\n")))
    assert json.loads(rewritten(text, wanted)) == {
        "slug": "s",
        "title": "T",
        "steps": [{"run": "one", "expect": "x\ny\n"}, {"run": "two", "expect": "b\n"}],
    }


def test_a_part_that_an_alias_shares_is_refused():
    text = "slug: s\nsteps:\n  - &same {run: one, expect: a}\n  - *same\n"
    document = read_scenario(text)
    with pytest.raises(RefusedError, match="alias"):
        rewritten(text, replace(document, steps=(document.steps[0], Step("one", "b\n"))))
