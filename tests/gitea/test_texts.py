import pytest

from scenarios.errors import InputError
from scenarios.gitea import texts


def test_an_issue_has_the_text_the_diff_and_a_link_back():
    sections = {"Description": "mem is raw", "Environment": "", "Fix": "Scale it."}
    body = texts.issue_body("bug-7", "BUG-7", sections, "-1024\n+1.00 KB", "http://127.0.0.1/bugs/BUG-7/")
    assert body == (
        "<!-- xceweb:bug-7 -->\n\n## Description\n\nmem is raw\n\n## Fix\n\nScale it.\n\n"
        "## Before and after\n\n```diff\n-1024\n+1.00 KB\n```\n\n"
        "---\n\n[`BUG-7` in xceweb](<http://127.0.0.1/bugs/BUG-7/>)"
    )


def test_only_the_marker_that_opens_a_body_counts():
    body = texts.issue_body("bug --> 7", "bug-7", {"Description": "<!-- xceweb:bug-8 -->"}, "", "http://x")
    assert texts.split_marker(body)[0] == "bug --> 7"
    assert texts.split_marker("See <!-- xceweb:bug-8 -->")[0] == ""


def test_a_long_title_is_shortened_when_suggested_and_refused_when_typed():
    suggested = texts.suggested_title("bug-7", "see #12 " * 100)
    assert suggested.startswith("bug-7: see `#12` see")
    assert suggested.endswith("…")
    assert texts.clean_title(suggested) == suggested
    with pytest.raises(InputError, match="255 characters"):
        texts.clean_title("x" * 256)


def test_a_title_of_spaces_is_refused():
    with pytest.raises(InputError, match="needs a title"):
        texts.clean_title(" \n ")


def test_the_last_verdict_is_that_of_this_bugs_newest_comment():
    failed, passed = (texts.verdict_comment("bug-7", "bug-7", v, "b1", "", "http://x") for v in ("failed", "passed"))
    other = texts.verdict_comment("bug-8", "bug-8", "failed", "b1", "", "http://x")
    assert texts.last_verdict("bug-7", [failed, passed, other, f"> {failed}"]) == "passed"
    assert texts.last_verdict("bug-9", [failed]) == ""


def test_a_long_diff_says_how_much_was_left_out():
    assert "@@ 50 more lines in xceweb @@" in texts.verdict_comment("b", "b", "failed", "1", "-x\n" * 250, "u")


def test_a_sign_off_by_eye_says_so_and_by_whom():
    signature = texts.Signature("ann", is_by_eye=True)
    comment = texts.verdict_comment("bug-1", "bug-1", "verified", "b1", "", "https://example.invalid/", signature)
    assert "**Verified by eye**, with no capture, on build `b1`. Signed off by `ann`." in comment
