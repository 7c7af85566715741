"""`xceweb run --update` against a real program. The edits themselves are tested with readers/scenario_edits.py."""

import pytest

BEFORE = r"""# Why this matters.
slug: one
steps:
  - count   # set-up
  - run: say head|pid 12|any|thing|used=0
    masks: ['pid \d+']
    expect: |   # checked by eye
      head
      pid 99
      ...
      thing
      used=2

  # This one agrees.
  - {run: count, expect: "count=2"}
"""


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_only_the_lines_that_differ_change(checkout, mark, line_end):
    saved = (mark + BEFORE.replace("\n", line_end)).encode()
    path = checkout.write("scenarios/one.yaml", saved)
    path.chmod(0o640)
    ran = checkout.run("--update")
    assert (ran.code, ran.err) == (0, "")
    assert "updated step 2" in ran.out
    assert path.read_bytes() == saved.replace(b"used=2", b"used=0")
    assert path.stat().st_mode & 0o777 == 0o640
    assert "updated" not in checkout.run("--update").out


@pytest.mark.parametrize("fatal", ["segv", "assert", "code 1", {"run": "hang", "timeout": 0.1}])
def test_a_crash_is_never_accepted(checkout, fatal):
    path = checkout.scenario("one", {"run": "count", "expect": "count=7"}, fatal)
    before = path.read_bytes()
    ran = checkout.run("--update")
    assert ran.code == 1
    assert "a crash is never accepted" in ran.err
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("steps", "code"),
    [
        ([{"run": "count", "expect": "count=7", "known_open": True}], 0),
        ([{"run": "count", "contains": ["count=7"]}], 1),
        (["sumbit", {"run": "count", "expect": "count=7"}], 1),
    ],
)
def test_what_is_known_open_or_no_expect_or_not_set_up_is_left_alone(checkout, steps, code):
    path = checkout.scenario("one", *steps)
    before = path.read_bytes()
    assert checkout.run("--update").code == code
    assert path.read_bytes() == before


def test_text_that_a_step_which_agrees_shares_is_not_changed(checkout):
    text = "slug: one\nsteps:\n- {run: count, expect: &two count=2}\n- {run: count, expect: *two}\n"
    path = checkout.write("scenarios/one.yaml", text)
    ran = checkout.run("--update")
    assert (ran.code, path.read_text()) == (1, text)
    assert "alias" in ran.err


def test_a_file_that_changes_during_the_run_is_not_overwritten(checkout):
    path = checkout.folder / "scenarios/one.yaml"
    checkout.scenario("one", f"sign {path}", {"run": "count", "expect": "count=7"})
    ran = checkout.run("--update")
    assert ran.code == 1
    assert "was changed while it ran" in ran.err
    assert "count=7" in path.read_text()


def test_a_link_to_a_scenario_stays_a_link(checkout):
    target = checkout.scenario("one", {"run": "count", "expect": ""})
    link = checkout.folder / "link.yaml"
    link.symlink_to(target)
    assert checkout.run("--update", link).code == 0
    assert link.is_symlink()
    assert "count=1" in target.read_text()
