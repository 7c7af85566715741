import random
import re
from html import unescape

import pytest

from scenarios.core.markup import fenced, inert, inert_title


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("ask @editor about #12.", "ask `@editor` about `#12`."),
        ("see xce/other#3 and !4", "see `xce/other#3` and `!4`"),
        ("info worker <name>|all", "info worker `<name>`|all"),
        ("`info worker <name>` and `#12`", "`info worker <name>` and `#12`"),
        ("qa@example.invalid, a < b, **bold**, C#9", "qa@example.invalid, a < b, **bold**, C#9"),
        ("<https://example.invalid/a>", "<https://example.invalid/a>"),
        ("[spec](https://example.invalid/spec.html#12)", "[spec](https://example.invalid/spec.html#12)"),
        ("https://example.invalid/@ann/post by @ann", "https://example.invalid/@ann/post by `@ann`"),
        ("```\n@editor <name>\n```", "```\n@editor <name>\n```"),
        ("```c\nnever closed", "```c\nnever closed\n```"),
        ("a stray ` and @editor", "a stray \\` and `@editor`"),
        ("one\r\n@editor", "one\n`@editor`"),
    ],
)
def test_what_gitea_would_act_on_or_drop_is_set_as_code(text, sent):
    assert inert(text) == sent


def test_a_title_is_one_line_without_live_references():
    assert inert_title(" closes #12\nfor `#13` <name>") == "closes `#12` for `#13` <name>"


def test_a_fence_is_longer_than_any_inside_it():
    assert fenced("```\n@editor", "diff") == "````diff\n```\n@editor\n````"


def test_no_jumble_of_markdown_pings_anyone_in_a_real_gitea(gitea_server):
    repository = gitea_server.new_repository()
    bystander = gitea_server.new_user("bystander")
    repository.grant(bystander, "read")
    target = repository.open_issue()
    pieces = [f"@{bystander}", f"#{target}", "<name>", *"`*_\\|$([]) ", "``", "\n", "\n\n", "\n```\n", "\n> "]
    pieces += ["\n- ", "\n    ", "\na | b\n-|-\n", "<div>", "<!--", "word", " ", " "]
    chance = random.Random(5)

    def pings(body):
        number = repository.open_issue(body=body)
        with gitea_server.sql() as sql:
            mentions = sql.execute(
                "SELECT COUNT(*) FROM issue_user JOIN issue ON issue.id = issue_id"
                ' WHERE is_mentioned AND repo_id = ? AND "index" = ?',
                [repository.id, number],
            ).fetchone()[0]
        return mentions, len(repository.api("GET", f"/issues/{target}/timeline") or [])

    for _ in range(6):
        jumble = ["".join(chance.choices(pieces, k=12)) for _ in range(30)]
        body = "\n\n## Next\n\n".join(map(inert, jumble))
        assert pings(body) == (0, 0), jumble
        page = gitea_server.http.post(
            "/markdown", json={"text": body, "mode": "comment"}, headers=gitea_server.admin
        ).text
        assert unescape(re.sub("<[^>]*>", "", page)).count("<name>") == body.count("<name>"), jumble
    assert pings(f"@{bystander} #{target}") == (1, 1)
