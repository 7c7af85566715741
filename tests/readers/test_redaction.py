import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.readers.redaction import redact, secret_values


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("{'password': 'x y', 'user': 'ann'}", "{'password': '[secret]', 'user': 'ann'}"),
        ('{"apiKey": "x", "n": 1}', '{"apiKey": "[secret]", "n": 1}'),
        ("at postgres://u:x@db/jobs", "at postgres://u:[secret]@db/jobs"),
        ("redis://:p@ss@db", "redis://:[secret]@db"),
        ("> Authorization: token x\nnext", "> Authorization: [secret]\nnext"),
        ("{'Authorization': 'Bearer x', 'a': 1}", "{'Authorization': '[secret]', 'a': 1}"),
        ("GITEA_TOKEN: x", "GITEA_TOKEN: [secret]"),
        ("DEPLOY_KEY=x --password = 1234 go", "DEPLOY_KEY=[secret] --password = [secret] go"),
        ("token=0123456789abcdef", "token=[secret]"),
    ],
)
def test_what_is_written_like_a_secret_is_removed(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "tokens=4 max_token=12 sort_key=name",
        "  resource licence_token: value=4",
        "unexpected token: )",
        "Password:\nwrong",
        "password=****",
        "Token::parse(password == other)",
        "http://db:5432/ann@example",
    ],
)
def test_ordinary_output_stays(text):
    assert redact(text) == text


def test_the_values_of_variables_whose_names_look_secret_are_removed_wherever_they_stand():
    environment = {
        "DB_PASSWORD": "hunter2",
        "CI_JOB_TOKEN": "hunter2-longer",
        "SSH_KEY": "first line\nsecond line",
        "USE_TOKEN": "true",
        "PWD": "/srv/build",
        "XCE_TOKENS": "1000000",
    }
    text = "hunter2-longer,hunter2 true /srv/build 1000000\nsecond line"
    assert redact(text, secret_values(environment)) == "[secret],[secret] true /srv/build 1000000\n[secret]"


@given(
    st.lists(st.sampled_from(["password", "token", "Authorization", "a://u", "hunter2", *":= '\"\n@x"])).map("".join)
)
def test_redacting_keeps_every_line_and_is_done_after_one_pass(text):
    once = redact(text, ["hunter2"])
    assert once.count("\n") == text.count("\n")
    assert "hunter2" not in once
    assert redact(once) == once
