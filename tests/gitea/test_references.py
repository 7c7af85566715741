import pytest

from scenarios.errors import InputError
from scenarios.gitea.references import parse_reference

URL = "https://git.example.invalid/git"


def parse(text):
    return parse_reference(text, URL, ["xce/scheduler", "xce/renamed"])


@pytest.mark.parametrize(
    "text",
    [
        "269",
        " #269\r\n",
        "# 269",
        "XCE/Scheduler#269",
        f"{URL}/xce/scheduler/issues/269",
        f"{URL}/xce/renamed/issues/269/",
        f"{URL}/xce/scheduler/issues/269#issuecomment-7",
        "http://GIT.example.invalid/git/xce/scheduler/issues/269?tab=files",
    ],
)
def test_an_issue_is_named_by_number_or_address(text):
    assert parse(text) == 269


@pytest.mark.parametrize("text", ["mem is unscaled", "bug-269", "269 workers", "src/repl2", "²", ""])
def test_anything_else_is_words_to_search_for(text):
    assert parse(text) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("xce/other#269", "is in 'xce/other'"),
        (f"{URL}/xce/other/issues/269", "is in 'xce/other'"),
        (f"{URL}/xce/scheduler/pulls/269", "pull request"),
        ("https://elsewhere.invalid/git/xce/scheduler/issues/269", "not the address of an issue at"),
        ("https://[broken", "not the address of an issue at"),
        ("#0", "cannot be the number"),
        ("9" * 5000, "cannot be the number"),
    ],
)
def test_a_reference_to_something_else_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)
