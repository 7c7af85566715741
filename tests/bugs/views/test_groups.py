import re

import pytest

from scenarios.bugs.editing import edit_bug, get_bug
from scenarios.bugs.models import Bug
from scenarios.bugs.search.groups import groups_of, kinds_of
from scenarios.bugs.search.results import Search
from tests.support.morning import KINDS, morning

pytest_plugins = ["tests.support.records"]


@pytest.fixture
def log(folder):
    for number, file in enumerate(["src/a.c", "src/a.c", "src/b.c"], start=1):
        folder.add(f"bug-{number}", title=f"Job {number} lost <its> slot", files=[file])
    folder.add("bug-4", title="The pager hangs", body="For ever.", status="fixed")
    folder.load()
    return folder


def boxes(page):
    return re.findall(r'name="bug" value="([\d,]+)"', page)


def choices(page):
    return re.findall(r'name="choice" value="(.*?)"', page)


def pks(*numbers):
    return ",".join(str(get_bug(f"bug-{number}").pk) for number in numbers)


def test_a_mornings_log_falls_into_the_kinds_that_it_was_made_from(folder):
    reports = morning(120)
    folder.log(*(entry for _, entry in reports))
    folder.load()
    kind_by_id = {entry["id"]: kind for kind, entry in reports}
    made_as = {pk: kind_by_id[public_id] for pk, public_id in Bug.objects.values_list("pk", "public_id")}
    search = Search("", is_grouped=True)
    groups = [group.pks for group in groups_of(search, kinds_of(search))]
    assert sorted(sorted({made_as[pk] for pk in group}) for group in groups) == [[kind] for kind in range(KINDS)]
    sizes = [len(group) for group in groups]
    assert (sizes, sum(sizes)) == (sorted(sizes, reverse=True), 120)


def test_a_group_shows_its_count_and_files_and_merges_nothing(log, editor):
    page = editor.get("/bugs/?group=kind").text
    assert all(text in page for text in ("of 2 kinds", ">3 reports<", "src/a.c ×2", "src/b.c<", "lost &lt;its&gt;"))
    assert boxes(page) == [pks(3, 2, 1), pks(4)]
    assert not Bug.objects.filter(status="duplicate").exists()


def test_a_group_holds_only_the_matches_and_leads_to_them(log, editor):
    page = editor.get("/bugs/?q=file:a.c&group=kind").text
    assert boxes(page) == [pks(2, 1)]
    members = re.search(r'reports" href="(.*?)"', page)[1]
    assert boxes(editor.get(f"/bugs/{members}").text) == [pks(2), pks(1)]


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ("sort=newest", [(4,), (3, 2, 1)]),
        ("sort=id", [(1, 2, 3), (4,)]),
        ("sort=status", [(3, 2, 1), (4,)]),
        ("sort=severity&q=since:30d", []),
        ("q=pager", [(4,)]),
        ("q=zebra", []),
        ("q=zebra&sort=largest", []),
    ],
)
def test_a_kind_stands_where_its_first_report_would(log, editor, options, rows):
    assert boxes(editor.get(f"/bugs/?group=kind&{options}").text) == [pks(*row) for row in rows]


def test_an_edit_of_a_group_spares_a_report_that_came_after_it_was_shown(log, editor):
    group = boxes(editor.get("/bugs/?group=kind").text)[0]
    log.add("bug-5", title="Job 5 lost <its> slot")
    log.load()
    editor.post("/bugs/?group=kind", {"bug": group, "action": "severity", "value": "low"})
    assert sorted(Bug.objects.filter(severity="low").values_list("number", flat=True)) == [1, 2, 3]


def test_a_new_title_moves_a_bug_to_another_kind(log, editor, actor):
    edit_bug(get_bug("bug-4"), {"title": "Job 9 lost <its> slot"}, actor)
    assert boxes(editor.get("/bugs/?group=kind").text) == [pks(4, 3, 2, 1)]


def test_without_javascript_the_status_duplicate_asks_of_what(log, editor):
    page = editor.post("/bugs/", {"bar": "", "bug": pks(3), "action": "status", "value": "duplicate"}).text
    assert choices(page) == ["duplicate-of:bug-1", "status:duplicate"]
    assert get_bug("bug-3").status == "open"
    editor.post("/bugs/", {"bug": pks(3), "choice": "duplicate-of:bug-1"})
    assert 'href="/bugs/bug-1/">bug-1</a>' in editor.get("/bugs/bug-3/").text
    assert all(text in editor.get("/bugs/bug-1/").text for text in ('href="/bugs/bug-3/"', "2, with its duplicates"))


@pytest.mark.parametrize("find", ["4", "#4", "bug-4", "pager"])
def test_another_original_is_found_by_id_or_words(log, editor, find):
    page = editor.post("/bugs/-/originals/", {"bug": pks(3), "find": find}).text
    assert choices(page)[0] == "duplicate-of:bug-4"


def test_the_first_answer_for_several_bugs_or_a_group_is_always_to_merge_each_kind(log, editor):
    def first_choice(*numbers, query=""):
        return choices(editor.post(f"/bugs/-/originals/{query}", {"bug": pks(*numbers)}).text)[0]

    assert first_choice(3, 4) == first_choice(1, 4) == first_choice(1, 2, 3) == "merge-kinds:"
    assert first_choice(4, query="?group=kind") == "merge-kinds:"
    assert "Nothing to merge." in editor.post("/bugs/", {"bug": pks(1, 4), "choice": "merge-kinds:"}).text
    assert not Bug.objects.filter(status="duplicate").exists()


def test_a_new_bug_is_compared_before_it_is_stored(log, editor):
    page = editor.post("/bugs/-/likely/", {"title": "pager hang", "description": "My words"}).text
    assert 'href="/bugs/bug-4/"' in page and "My words</textarea>" in page
    assert "No bug looks like this one" in editor.post("/bugs/-/likely/", {"title": "Licences leak"}).text
    assert Bug.objects.count() == 4


def test_the_real_records_show_their_whole_sentence(cli, shared, client):
    cli("import_bugs", *(shared / "records").glob("bug-*.md"))
    titles = re.findall(r'class="bug-title sentence" title="[^"]*"\s+href=".*?">(.*?)</a>', client.get("/bugs/").text)
    assert [title[-1] for title in titles] == ["."] * 3
