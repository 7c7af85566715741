"""Our own text, under any set of quirks and however it is laid out, is judged for what it is."""

import re
from itertools import groupby

from hypothesis import Phase, assume, given, note, settings
from hypothesis import strategies as st

from scenarios.cluster import Check, Cluster, Definition, Flag, Match, Unit, Units, ValType, Value, Worker
from scenarios.formatters.commands import parse_command, render
from scenarios.formatters.lines import Role
from scenarios.formatters.quirks import QUIRKS, REVISIONS, stages_for
from scenarios.readers.capture.scenario import draft_scenario
from scenarios.verification.judge import diagnose, judge
from tests.support.captures import scenario

seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None, phases=[Phase.generate])

BUILT_IN = dict.fromkeys(("type", "model"), ValType.STRING) | dict.fromkeys(
    ("cpus", "mem", "swp", "tmp", "maxmem", "maxswap"), ValType.NUMERIC
)
NUMBERS = st.sampled_from([0, 1, 512, 1023.5, 1048575, 0.25, -4096, float("nan"), float("inf"), 1e30]) | st.integers(
    0, 2**50
)
VALUES = {
    ValType.NUMERIC: st.builds(Value.of, NUMBERS, NUMBERS)
    | st.builds(Value.of, st.integers(0, 2**64 - 1), st.none(), st.just("uvalue64")),
    ValType.STRING: st.builds(Value.of, st.sampled_from(["X86_64", "0700", "1.10", "a b=c", "", "total=3", "节点"])),
    ValType.BOOLEAN: st.builds(Value.of, st.booleans()),
}
ODD_VALUES = st.one_of(*VALUES.values(), st.sampled_from([Value("xvalue", "7"), Value.of("0.00"), Value.of("true")]))
QUIRK_SETS = st.sampled_from(list(REVISIONS.values())) | st.frozensets(st.sampled_from(list(QUIRKS)))


@st.composite
def clusters(draw, odd=False):
    """An odd one has values whose wire tag is not of their definition's type."""
    names = st.sampled_from([*BUILT_IN, "slots", "licenses", "scratch", "gpu:a100", "x[0]", "up", "disk use"])
    definitions = []
    for name in draw(st.lists(names, min_size=1, max_size=7, unique=True)):
        flags = [Flag.CONSUMABLE, Flag.DYNAMIC] + ([] if name in BUILT_IN else [Flag.SHARED])
        valtype = BUILT_IN.get(name) or (ValType.NUMERIC if name[-1] == "s" else draw(st.sampled_from(ValType)))
        unit = draw(st.sampled_from([None, *Unit])) if name == "scratch" else None
        desc = draw(st.sampled_from(["", "Seats", "type: flags=a, value=b"]))
        definitions.append(Definition(name, valtype, draw(st.frozensets(st.sampled_from(flags))), desc, 15, unit))

    def values(wanted):
        chosen = [each for each in definitions if wanted(each) and draw(st.integers(0, 5))]
        return {each.name: draw(ODD_VALUES if odd else VALUES[each.valtype]) for each in chosen}

    hosts = draw(st.lists(st.sampled_from(["pc13v", "n-1", "rack/a:2", "worker", "old box"]), min_size=1, unique=True))
    workers = [Worker(host, values(lambda _: True)) for host in hosts]
    return Cluster(definitions, workers, values(lambda each: each.cluster_wide))


def commands_for(cluster):
    return [
        "info worker all",
        "info resource all",
        "trace all",
        f"info resource {cluster.definitions[0].name}",
    ]


def session(cluster, quirks, units, random):
    """Commands, workers, resources and the lines of each in any order, with any indent."""
    text = []
    for command in random.sample(commands_for(cluster), 4):
        lines = render(cluster, parse_command(command), stages_for(quirks, units))
        groups = [list(group) for _, group in groupby(lines, lambda line: line.worker or line.resource)]
        text += [] if command == "trace all" else [f"(sim) {command}"]
        for first, *rest in random.sample(groups, len(groups)):
            text += [
                random.choice(["", "\t", "   "]) + each.text.lstrip()
                for each in [first, *random.sample(rest, len(rest))]
            ]
    text.append("(sim)\n")
    note("\n".join(text))
    return "\n".join(text)


def checks_for(cluster, units, match=Match.VALUES):
    return scenario(*(Check(command, match, units) for command in commands_for(cluster)), cluster=cluster)


def assert_sound(result, quirks):
    for quirk in result.quirks:
        assert quirk.presence != ("absent" if quirk.name in quirks else "present"), quirk
    assert not [row.note for check in result.checks for row in check.rows if row.state == "new"]


@seeded
@given(clusters(odd=True), QUIRK_SETS, st.sampled_from(Units), st.randoms(use_true_random=True))
def test_under_values_no_true_quirk_is_absent_and_no_false_one_present(cluster, quirks, units, random):
    assert_sound(judge(checks_for(cluster, units), session(cluster, quirks, units, random)), quirks)


@seeded
@given(clusters(), QUIRK_SETS, st.sampled_from(Units), st.randoms(use_true_random=True))
def test_under_format_and_with_no_scenario_the_same_holds(cluster, quirks, units, random):
    text = session(cluster, quirks, units, random)
    assert_sound(judge(checks_for(cluster, units, Match.FORMAT), text), quirks)
    assert_sound(diagnose(text), quirks)


@seeded
@given(clusters(), st.sampled_from(Units), st.data())
def test_any_one_visibly_corrupted_value_fails_under_values(cluster, units, data):
    command = data.draw(st.sampled_from(commands_for(cluster)[:3]))
    lines = list(render(cluster, parse_command(command), stages_for((), units)))
    places = [index for index, line in enumerate(lines) if line.role is Role.VALUE]
    assume(places)
    document = scenario(Check(command, units=units), cluster=cluster)
    texts = [f"(sim) {command}", *(line.text for line in lines), "(sim)\n"]
    note("\n".join(texts))
    result = judge(document, "\n".join(texts))
    assert result.verdict == "passed", result.summary

    index = data.draw(st.sampled_from(places)) + 1
    lead, _, value = texts[index].partition("value=")
    digits = [found.start() for found in re.finditer(r"\d", value)]
    if digits:
        at = data.draw(st.sampled_from(digits))
        corrupted = value[:at] + str((int(value[at]) + 5) % 10) + value[at + 1 :]
        # An integer may go through a double on its way to the screen, which blurs its last digits.
        blurred = re.match(r"\d{16,20}\.0", corrupted)
        assume(not (blurred and int(blurred[0][:-2]) == float(blurred[0]) == float(value.split()[0])))
    else:
        corrupted = "false" if value == "true" else "true"
    texts[index] = f"{lead}value={corrupted}"
    assert judge(document, "\n".join(texts)).verdict == "failed"


@seeded
@given(clusters(), st.sampled_from(Units), st.randoms(use_true_random=True))
def test_a_scenario_made_from_a_correct_capture_is_not_failed_by_it(cluster, units, random):
    text = session(cluster, (), units, random)
    assert judge(draft_scenario(text, "", "made").document, text).verdict != "failed"
