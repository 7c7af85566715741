"""The way from a mention to its comment, and news that follows an undo or an original."""

import re

from scenarios.bugs import bulk
from scenarios.bugs.editing import add_comment, create_bug, edit_bug
from scenarios.inbox.reading import entries_of, views_of
from scenarios.inbox.watching import set_watching
from tests.support.inbox import ADA, BOB, CLEO, told, user


def test_mentions_joined_by_a_slash_are_told_marked_and_led_to(bug, client):
    comment = add_comment(bug, "@cleo/@Bob. Not `@ada`, @nobody or https://example.org/@ada", ADA)
    assert told(BOB) == told(CLEO) == [("ada", "mentioned you")]
    [view] = views_of(list(entries_of(user(BOB))), 1)
    page = client.get(view.url).text
    assert view.url.endswith(f"#comment-{comment.pk}") and f'id="comment-{comment.pk}"' in page
    assert re.findall('class="mention">(.*?)<', page) == ["@cleo", "@Bob"]


def test_an_undone_assignment_leaves_no_entry(bug):
    other = create_bug(ADA, title="Another")
    result = bulk.edit_many([bug.pk, other.pk], "assignee", "bob", ADA)
    assert told(BOB) == [("ada", "2 assigned to you")]
    bulk.undo(result.batch, ADA)
    assert told(BOB) == []


def test_whoever_filed_a_duplicate_hears_once_that_its_original_is_fixed(bug):
    for reporter in (BOB, BOB, CLEO):
        create_bug(reporter, title="It hangs", duplicate_of=bug.public_id)
    set_watching(user(CLEO), bug, False)
    edit_bug(bug, {"status": "fixed"}, ADA)
    assert (told(BOB), told(CLEO)) == ([("ada", "open → fixed")], [])
