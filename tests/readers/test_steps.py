from textwrap import dedent

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from scenarios.cluster import Attachment, Document, Match, Order, Spacing, Step, Units
from scenarios.errors import InputError
from scenarios.library.saving import save_scenario
from scenarios.library.snapshots import load_document
from scenarios.library.stored_steps import with_contents
from scenarios.readers.attachments import read_scenario_file, with_files_beside
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.scenario_writer import write_scenario

EVERYTHING = dedent(r"""
    format: 2
    slug: leak
    bugs: [bug-7]
    known_open: true
    crashes: ["SEGV in kill_job < main"]
    files: [busy.replay]
    args: ["--replay", busy.replay]
    exit: 3
    masks: ['\d\d:\d\d']
    ignore: ['^\[log\]']
    errors: []
    steps:
      - submit 1 slots=2
      - run: kill 1
        prompt: "(y or n) "
        timeout: 0.5
        expect: ""
      - run: info worker n1
        bug: bug-7
        known_open: true
        match: format
        units: raw
        spacing: exact
        order: any
        masks: ['id=\d+']
        contains: ["used=0.00"]
        lacks: [nan]
        expect: |2
            resource slots
          ...
    """).lstrip()


def test_every_key_of_format_2_is_read():
    assert read_scenario(EVERYTHING) == Document(
        "leak",
        bugs=("bug-7",),
        known_open=True,
        crashes=("SEGV in kill_job < main",),
        files=(Attachment("busy.replay"),),
        args=("--replay", "busy.replay"),
        exit_code=3,
        masks=(r"\d\d:\d\d",),
        ignore=(r"^\[log\]",),
        errors=(),
        steps=(
            Step("submit 1 slots=2"),
            Step("kill 1", expect="", prompt="(y or n) ", timeout=0.5),
            Step(
                "info worker n1",
                expect="  resource slots\n...\n",
                contains=("used=0.00",),
                lacks=("nan",),
                spacing=Spacing.EXACT,
                order=Order.ANY,
                match=Match.FORMAT,
                units=Units.RAW,
                masks=(r"id=\d+",),
                bug="bug-7",
                known_open=True,
            ),
        ),
    )


def test_a_stored_scenario_exports_the_text_that_it_came_from(stored):
    document = load_document(stored(EVERYTHING).current_version())
    assert write_scenario(document) == EVERYTHING


def test_a_scenario_that_needs_nothing_new_exports_as_format_1():
    assert write_scenario(read_scenario("format: 2\nslug: s\n")) == "format: 1\nslug: s\nresources: []\n"


@pytest.mark.parametrize(
    "saved", [lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("run:", "RUN:"), "\n\n{}\n\n".format]
)
def test_the_way_that_the_file_was_saved_changes_nothing(saved):
    assert read_scenario(saved(EVERYTHING)) == read_scenario(EVERYTHING)


TEXTS = st.text(st.sampled_from(" \t\n\r:#'\"\\-|é\x1b0a."), max_size=12)
LINES = st.text(st.sampled_from(" :#'\"\\-|é0a.="), max_size=8).map(str.strip)


@given(st.lists(st.builds(Step, LINES, st.none() | TEXTS), min_size=1, max_size=3))
def test_any_steps_come_back_from_their_file_in_any_yaml_reader(steps):
    text = write_scenario(Document("s", steps=tuple(steps)))
    assert read_scenario(text).steps == tuple(steps)
    as_others_read_it = [
        step.run if step.expect is None else {"run": step.run, "expect": step.expect} for step in steps
    ]
    assert yaml.safe_load(text)["steps"] == as_others_read_it


def test_large_and_endless_figures_are_numbers_to_other_yaml_readers():
    document = read_scenario(
        "slug: s\nresources: [{name: a, valtype: numeric, flags: [CONSUMABLE]}]\n"
        "workers: [{name: w, values: {a: {value: 1e20, used: -inf}}}, {name: x, values: {a: nan}}]"
    )
    text = write_scenario(document)
    first, second = (worker["values"]["a"] for worker in yaml.safe_load(text)["workers"])
    assert first == {"value": 1e20, "used": float("-inf")}
    assert repr(second) == "nan"
    assert read_scenario(text) == document


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format: 1\nsteps: [a]", "line 2: `steps` came with format 2"),
        ("steps:\n- echo a: b", "line 3: this step holds ': '"),
        ("steps:\n- run: a\n  expcet: b", "line 4: a step has no key 'expcet'; did you mean 'expect'?"),
        ("steps:\n- expect: b", "a step needs `run`"),
        ("steps:\n- run: a\n  expect:", 'write "" if nothing is printed'),
        ('steps:\n- "a\\nb"', "a step types one line"),
        ('steps:\n- "a\\x04"', "control character"),
        ("steps:\n-", "this step is empty"),
        ('steps:\n- {run: a, contains: [""]}', "an empty text is in every line"),
        ('steps:\n- {run: a, lacks: "x\\ny"}', "one line at a time"),
        ("steps:\n- {run: a, timeout: nan}", "is not a time-out"),
        ("steps:\n- {run: a, match: values}", "use `expect` or `contains`"),
        ("ignore: ['(']", "is not a regular expression"),
        ("exit: 256", "is not an exit code"),
        ("args: --replay a", "an entry for each word"),
        ("files: [../secret]", "outside the scenario's folder"),
        ("files: [/etc/hostname]", "outside the scenario's folder"),
        ("files: [a, a/b]", "both as a file and as a folder"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_mend(text, message):
    with pytest.raises(InputError) as refusal:
        read_scenario(f"slug: s\n{text}\n")
    assert message in str(refusal.value)


@pytest.fixture
def beside(tmp_path):
    folder = tmp_path / "scenarios"
    folder.mkdir()
    (folder / "s.yaml").write_text("slug: s\nfiles: [busy.replay]\n")
    return lambda: with_files_beside(read_scenario_file(folder / "s.yaml"), folder / "s.yaml")


def test_a_file_that_is_missing_or_links_out_of_the_folder_is_refused(beside, tmp_path):
    with pytest.raises(InputError, match="is not beside it"):
        beside()
    (tmp_path / "outside").write_text("private")
    (tmp_path / "scenarios/busy.replay").symlink_to(tmp_path / "outside")
    with pytest.raises(InputError, match="leaves its folder"):
        beside()


def test_files_are_stored_with_the_scenario_and_outlast_an_import_that_only_names_them(beside, tmp_path, db, actor):
    (tmp_path / "scenarios/busy.replay").write_bytes(b"\0\xff")
    save_scenario(beside(), actor)
    scenario = save_scenario(read_scenario("slug: s\ntitle: T\nfiles: [busy.replay]"), actor).scenario
    assert with_contents(load_document(scenario.current_version())).files[0].data == b"\0\xff"
    (tmp_path / "scenarios/busy.replay").write_bytes(b"other")
    assert save_scenario(beside(), actor).scenario.version_number == 3
