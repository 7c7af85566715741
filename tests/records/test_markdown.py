from datetime import UTC, datetime

import pytest

from scenarios.errors import InputError
from scenarios.records import ids
from scenarios.records.dates import is_after, read_date
from scenarios.records.fields import contradiction
from scenarios.records.markdown import NotARecordError, read_markdown
from scenarios.records.paths import path_and_note, split_files
from tests.support.records import record


def real(shared, name):
    return read_markdown((shared / "records" / name).read_text(), name.rpartition("/")[2])


def test_the_real_record_without_line_breaks_has_every_field_and_section(shared):
    values = real(shared, "bug-1590.md").values
    assert (values["status"], values["occurrences"], values["legacy"]) == ("fixed", 2, True)
    assert values["related"] == ["bug-1568", "bug-1573"]
    assert [path_and_note(each)[0].rpartition("/")[2] for each in values["files"]] == [
        "repl_info.c",
        "core_events.c",
        "worker.c",
        "dataex.c",
    ]
    assert values["title"].endswith("shows `resource type…")
    assert [name for name in values if name.startswith("section:")] == [
        "section:Description",
        "section:Root cause",
        "section:Fix",
        "section:References",
    ]
    assert values["section:Description"].endswith("not just this one command.")
    assert contradiction(values) == "Its status is fixed, but it is tagged not-yet-fixed."


@pytest.mark.parametrize("name", ["bug-1593.md", "bug-1800.md"])
def test_a_real_record_reads_the_same_with_its_line_breaks_lost(shared, name):
    whole = real(shared, name)
    assert read_markdown(" ".join(whole.text.split()), name).values == whole.values


def test_the_awkward_record_is_refused_until_its_value_is_quoted(shared):
    text = (shared / "records/awkward/BUG-7.md").read_text()
    with pytest.raises(InputError, match=r"line 6: .*quotes"):
        read_markdown(text, "BUG-7.md")
    values = read_markdown(text.replace("@ops", '"@ops"'), "BUG-7.md").values
    assert (values["status"], values["tags"], values["gitea_issue"]) == ("in-progress", ["cli", "drain"], 31)
    assert [name for name in values if name.startswith("section:")] == [
        "section:Reproduction",
        "section:Acceptance Criteria",
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: "<!-- license -->\n<!--\n# two\n-->\n\n" + text,
        lambda text: " ".join(f"<!-- license --> {text}".split()),
        lambda text: text.replace("# bug-5", "<!-- markdownlint-disable -->\n# bug-5"),
        lambda text: text.replace("# bug-5", "<!--\n# Copyright\n-->\n# bug-5"),
        lambda text: "\n\n" + text + "\n\n",
        lambda text: text.replace("\n", "  \n"),
        lambda text: text.replace("status:", "STATUS:").replace("## Fix", "## solution:"),
        lambda text: " ".join(text.split()),
        lambda text: text.replace(": ", ":\xa0").replace("# ", "#\xa0"),
        lambda text: text.replace('"open"', "“open”"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(change):
    text = record(title="队列 <name>", tags=["a", "b"])
    assert read_markdown(change(text), "x.md").values == {
        "status": "open",
        "timestamp": "2026-02-01T09:00:00Z",
        "tags": ["a", "b"],
        "title": "队列 <name>",
        "section:Description": "The count doubles.",
        "section:Fix": "None yet.",
    }


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("To Do", "open"),
        ("In Progress", "in-progress"),
        ("Closed", "fixed"),
        ("rejected", "wontfix"),
        ("Parked", "Parked"),
    ],
)
def test_other_teams_statuses_are_translated_or_kept(written, status):
    assert read_markdown(record(status=written), "x.md").values["status"] == status


def test_our_own_word_wins_and_the_other_is_kept_beside_it():
    text = record(created="yesterday", occurrences="many") + "\n## Summary\nShort.\n"
    found = read_markdown(text, "x.md")
    assert (found.values["extra:created"], found.values["section:Summary"]) == ("yesterday", "Short.")
    assert found.values["extra:occurrences"] == "many"
    assert "whole number" in found.warnings[0]


@pytest.mark.parametrize(
    ("text", "name", "public_id", "title"),
    [
        ("# bug-8: Late\n", "notes.md", "bug-8", "Late"),
        ("# Late\n\n## Summary\nx", "bug-9-late.txt", "bug-9", "Late"),
        ("# UTF-8 names are cut\n\n## Fix\nx", "bug-10.md", "bug-10", "UTF-8 names are cut"),
        ("---\nstatus: open\n---\n# Late\n", "late-start.md", "late-start", "Late"),
    ],
)
def test_without_an_id_key_the_heading_or_the_name_gives_the_id(text, name, public_id, title):
    found = read_markdown(text, name)
    assert (found.id, found.values["title"]) == (public_id, title)


@pytest.mark.parametrize(("text", "name"), [("# Our bugs\n\n## Summary\nx", "README.md"), ("Plans", "notes-2026.md")])
def test_other_files_are_not_records(text, name):
    with pytest.raises(NotARecordError):
        read_markdown(text, name)


@pytest.mark.parametrize(
    ("front", "message"),
    [
        ("a: " + "[" * 5000, "nests deeper than the limit of 32"),
        ("a: &a " + "x" * 9000 + "\nb: [" + "*a, " * 300 + "]", "aliases expand beyond the limit"),
        ("id: a\nID: b", "line 3: the key 'ID' stands twice"),
        ("title: Drain: cut", 'write title: "Drain: cut"'),
        ("id: " + "x" * 101, "1 to 100 printable"),
    ],
    ids=["nesting", "aliases", "twice", "colon", "long id"],
)
def test_bad_front_matter_is_refused_with_its_cause(front, message):
    with pytest.raises(InputError, match=message):
        read_markdown(f"---\n{front}\n---\n", "bug-1.md")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Copyright\n" + record(), "line 2: the front matter must come first"),
        ("<!-- license -->\n---\nid: a\nID: b\n---\n", "line 4: the key 'ID' stands twice"),
        ("---\n  id: bug-1\nstatus: fixed\n---\n", "line 3: .*uneven indent"),
        ("\ufeff \n", "the file is empty"),
    ],
)
def test_a_file_that_would_lose_its_fields_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_markdown(text, "bug-1.md")


def test_paths_are_split_outside_brackets_only():
    assert split_files(["a.c (one", "two); b.c + c++/d.cc", "app/(auth)/e.ts"]) == [
        "a.c (one, two)",
        "b.c",
        "c++/d.cc",
        "app/(auth)/e.ts",
    ]
    assert split_files(["a.c (cut", "b.c"]) == ["a.c (cut", "b.c"]


@pytest.mark.parametrize(
    "text", ["2026-03-25T08:00:00+08:00", "2026-03-25", "25 March 2026", "3/25/2026", "2026/03/25"]
)
def test_dates_are_read_in_any_clear_spelling(text):
    assert read_date(text) == datetime(2026, 3, 25, tzinfo=UTC)


@pytest.mark.parametrize("text", ["01/02/2026", "March", "soon", "0001-01-01T00:00+14:00", ""])
def test_an_unclear_date_is_not_guessed(text):
    assert read_date(text) is None


def test_a_time_is_not_after_its_own_day():
    assert not is_after("2026-03-25T15:00:00Z", "2026-03-25")
    assert is_after("2026-03-26T00:00:00Z", "2026-03-25")


def test_hostile_ids_give_distinct_plain_file_names():
    names = [ids.file_name(each) for each in ("../x", "..\\x", ".git", "a/b", "a_b", "-rf", "队" * 100)]
    assert len(set(names)) == 7
    assert not any("/" in name or "\\" in name or name[0] in ".-" or len(name.encode()) > 255 for name in names)


def test_aliases_that_nest_beyond_the_limit_are_refused():
    bomb = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(9))
    with pytest.raises(InputError, match="aliases expand beyond the limit"):
        read_markdown(f"---\nid: bug-1\na0: &a0 x\n{bomb}---\n", "bug-1.md")


def test_a_file_that_is_named_like_a_record_is_told_what_it_lacks():
    text = "# A size overflows\n\nRun `ctl size 4G`.\n"
    with pytest.raises(NotARecordError, match="if it is depot-2, give it front matter with `status: open`"):
        read_markdown(text, "depot-2.md")
    assert read_markdown(f"---\nstatus: open\n---\n{text}", "depot-2.md").id == "depot-2"
