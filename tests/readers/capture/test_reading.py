import pytest

from scenarios.cluster import Cluster, snapshot
from scenarios.errors import InputError
from scenarios.readers.capture import reading as reader
from scenarios.readers.capture.output import MAX_PARTS
from scenarios.readers.terminal import shown_paste
from tests.support.captures import CLUSTER, GOOD, SLOTS, TYPE

FACTS = [
    ("pc13v", "type", "value=X86_64"),
    ("pc13v", "maxmem", "value=33182072832.000000 (30.90 GB)"),
    ("pc13v", "slots", "value=16.00 used=4.00"),
    ("pc13v", "mem", "value=20684476416.000000 (19.26 GB) used=87960930222080.000000 (80.00 TB)"),
]
ALL = GOOD.replace("info worker pc13v", "info worker all")


def read_capture(text, source="", cluster=None, commands=()):
    return reader.read_lines(reader.lines_of(shown_paste(text), source), source, cluster or Cluster(), commands)


def facts(text, **keys):
    return [reading[1:] for reading in read_capture(text, **keys).readings()]


def prefixed(prefix):
    return "".join(prefix + line for line in ALL.splitlines(keepends=True))


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        ALL,
        "\ufeff" + ALL.replace("\n", "\r\n"),
        ALL.replace("\n", "\r"),
        ALL.replace("\n", "  \n\n").replace("    ", "\t"),
        ALL.replace(" ", "\xa0"),
        ALL.replace("(sim)", "\x1b]0;sim\x07\x1b[1m(sim)\x1b[0m").replace("X86_64", "\x1b[32mX86_64\x1b[m"),
        ALL.replace("(sim) ", ""),
        ALL.replace("(sim) info worker all\n", ""),
        ALL.replace("info worker all\n", ""),
        ALL.replace("(sim) info worker all", "(sim) (sim)   INFO  Worker  all"),
        prefixed("2026-09-11T07:55:00.123Z [INFO] "),
        prefixed("Sep 11 07:55:00 node7 xce[411]: "),
        prefixed("scheduler-1  | ").replace("(sim) ", ""),
        prefixed("ts=17 level=info "),
        ALL.replace("info worker all", "info worker all --verbose"),
        prefixed("> "),
    ],
)
def test_a_capture_reads_the_same_however_it_was_saved(text):
    assert facts(text) == FACTS


@pytest.mark.parametrize(
    "heading",
    ["worker {}:", "Worker {} [ok]", "name={} state=ok jobs=4", "=== {} ===", "{}:", "Host: {}", "{} (idle)"],
)
def test_a_heading_names_the_worker_below_it(heading):
    text = f"(sim) info worker all\n{heading.format('a1')}\n{TYPE}\n{heading.format('b2')}\nResources:\n{SLOTS}\n"
    assert [fact[:2] for fact in facts(text)] == [("a1", "type"), ("b2", "slots")]


def test_a_scenario_helps_to_find_its_workers_in_any_heading():
    text = f"(sim) info worker all\n#1 of 2 is pc13v, and up\n{TYPE}\n#2 of 2 is pc14v, and up\n{TYPE}\n"
    assert [fact[0] for fact in facts(text, cluster=CLUSTER)] == ["pc13v", "pc14v"]


def test_values_under_a_heading_that_cannot_be_read_are_not_the_previous_workers():
    text = f"(sim) info worker all\nworker a1:\n{TYPE}\n?? something else ??\n{TYPE}\n"
    assert [fact[0] for fact in facts(text)] == ["a1", ""]


def test_a_worker_without_values_does_not_take_the_next_ones():
    assert facts(f"worker pc13v:\nworker stranger:\n{TYPE}\n", cluster=CLUSTER)[0][0] == "stranger"


def test_a_value_may_hold_a_prompt_and_a_name_may_hold_punctuation():
    assert facts("worker a/b:\n resource gpu:a100[0]: value=(sim) x\n") == [("a/b", "gpu:a100[0]", "value=(sim) x")]


def test_trace_lines_are_read_wherever_they_stand_and_are_no_commands_output():
    capture = read_capture("(sim) info job 7\njob 7\n10:00:01 TRACE resval applied host=h resource=r value=a b\n")
    assert capture.traces == [(3, "h", "r", "value=a b")]
    assert capture.output(capture.blocks[1]) == [(2, "job 7")]


def test_lines_that_are_not_understood_are_listed():
    assert read_capture(f"replay paused\n{GOOD}  jobs waiting: 3\n").unread == [1, 9]
    assert read_capture(f"Aborted\nworker a1:\n{TYPE}\nKilled\n").unread == [1, 4]


@pytest.mark.parametrize(
    ("what", "lines", "line"),
    [
        ("workers", [f"resval applied host=h{n} resource=r value=1" for n in range(9)], 4),
        ("definitions", [f"resource r{n}: value=1" for n in range(9)], 4),
        ("values", ["resource r: value=1"] * 9, 4),
    ],
)
def test_a_count_is_refused_at_the_line_that_passes_its_limit(monkeypatch, what, lines, line):
    monkeypatch.setitem(snapshot.LIMITS, what, 3)
    with pytest.raises(InputError, match=f"big.txt, line {line}: there are more {what} than the limit of 3"):
        read_capture("\n".join(lines), "big.txt")


def test_a_flood_of_lines_or_prompts_is_refused():
    with pytest.raises(InputError, match="more lines than the limit"):
        read_capture("\n" * (reader.MAX_LINES + 1))
    with pytest.raises(InputError, match="more commands and listed resources than the limit"):
        read_capture("(sim) a\n" * (MAX_PARTS + 1))


@pytest.mark.parametrize("heading", ["Worker {}", "worker {}:", "=== {} ===", "name={} state=ok"])
@pytest.mark.parametrize(
    "mention",
    [
        "job 7 migrated from worker pc14v",
        "12:00:01 INFO worker pc99 connected",
        "[12:00:01] INFO worker pc14v heartbeat",
        "12:00:01 INFO worker pc14v state=ok",
    ],
)
@pytest.mark.parametrize("place", range(4))
def test_a_line_that_only_mentions_a_worker_takes_no_values(heading, mention, place):
    lines = [heading.format("pc13v"), TYPE, SLOTS, heading.format("pc14v"), TYPE]
    text = "\n".join(["(sim) info worker all", *lines[:place], mention, *lines[place:], "(sim) "])
    assert [fact[0] for fact in facts(text, cluster=CLUSTER)] == ["pc13v", "pc13v", "pc14v"]


@pytest.mark.parametrize(
    ("headings", "name"),
    [
        ("=== pc13v ===\n=== pc14v ===", "pc14v"),
        ("pc13v:\npc14v:", "pc14v"),
        ("=== pc13v ===\n=== stranger ===", "stranger"),
        ("=== a ===\n=== b ===", "b"),
        ("Worker pc13v\nWorker pc14v draining", "pc14v"),
        ("pc13v:\nStatus:", "pc13v"),
    ],
)
def test_of_two_headings_alike_the_later_one_has_the_values(headings, name):
    assert facts(f"(sim) info worker all\n{headings}\n{TYPE}\n", cluster=CLUSTER)[0][0] == name


def test_a_resources_name_may_hold_spaces():
    capture = read_capture(
        "(sim) info worker a\n  resource disk use: value=1\nINFO resource sync is done: total=5\n"
        "(sim) info resource all\nresource solver seats:\n  value=2\n"
        "resval applied host=a resource=disk use value=1\n"
    )
    assert [each.name for each in (*capture.readings(), *capture.entries(), *capture.traces)] == [
        "disk use",
        "solver seats",
        "disk use",
    ]
