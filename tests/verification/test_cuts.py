"""A scenario made from a capture passes it, and no cut or change makes a capture pass that should not."""

import re

from hypothesis import Phase, assume, example, given, note, settings
from hypothesis import strategies as st

from scenarios.cluster import Check, Document, Match, Step
from scenarios.readers.capture.scenario import read_capture_scenario
from scenarios.verification.judge import judge
from tests.support.captures import BARE_MEM, CLUSTER, MAXMEM, MEM, SLOTS, TYPE, ZERO_TYPE
from tests.support.pastes import ASAN, SEGFAULT, echoed, of_steps, piped

EXAMPLES = 20
few = settings(max_examples=EXAMPLES, phases=[Phase.generate])

PASTES = st.sampled_from([echoed, piped])
COMMANDS = st.sampled_from(["step", "step 10", "kill 1", "info job 1", "info job 12", "help"])
LINES = st.sampled_from(["t=1", "t=12", "job 1: up", "job 1: up since 10:41", "  host=n1", "ok", "[gc] 3 freed", SLOTS])
SESSIONS = st.lists(
    st.builds(lambda run, lines: (run, *lines), COMMANDS, st.lists(LINES, max_size=3)), min_size=1, max_size=4
)
ODD_LINES = LINES | st.sampled_from(
    ["", "...", "null", "a: 'b' # c", "\tx", "节点", "at the (sim) prompt", "usage: step N", "12:00:01 up", MEM, TYPE]
)
ODD_COMMANDS = COMMANDS | st.sampled_from(["info worker n1", "info worker all", "set a=b: c", "info  job 1", "INFO x"])
POOL = [
    'resource licenses: desc="Solver seats" valtype=numeric flags=[SHARED, CONSUMABLE] interval=30',
    "  value=10.00 used=3.00",
]
VIEWS = {
    "info worker all": [
        *("Worker pc13v [ok]", *(f"  {line}" for line in (TYPE, MAXMEM, SLOTS, MEM))),
        *("Worker pc14v [ok]", "  resource cpus: value=8.000000", "  resource bigmem: value=true"),
    ],
    "info resource all": POOL,
}
SYMPTOMS = [
    (TYPE, ZERO_TYPE),
    (MEM, BARE_MEM),
    ("87960930222080.000000 (80.00 TB)", "87960930222080.00"),
    ("(30.90 GB)", "(30.90 MB)"),
    ("bigmem: value=true", "bigmem: total=0.00 available=0.00"),
    (POOL[1], POOL[1] + "\nresource cpus: total=24.00 available=24.00"),
]


def cuts_judged(document, text, verdict):
    note(repr(text))
    return [text[:end] for end in range(len(text)) if judge(document, text[:end]).verdict == verdict]


@st.composite
def expectations(draw):
    """A session, and a scenario of steps or of baselines that expects all of it."""
    session = [*draw(SESSIONS), ("info job 99", "job 99: up")]
    if draw(st.booleans()):
        session = list({command: (command, *lines) for command, *lines in session}.values())
        checks = [Check(command, baseline="\n".join(lines)) for command, *lines in session]
        return session, Document("sample", checks=tuple(checks))
    return session, Document("sample", steps=tuple(Step(command, "\n".join(lines)) for command, *lines in session))


@settings(max_examples=EXAMPLES * 8, phases=[Phase.generate])
@given(st.lists(st.tuples(ODD_COMMANDS, st.lists(ODD_LINES, max_size=3)), min_size=1, max_size=4), PASTES)
def test_a_scenario_made_from_a_capture_passes_it(outputs, paste):
    session = [("info job 99", "job 99: up"), *((command, *lines) for command, lines in outputs)]
    text = paste(*session)
    note(repr(text))
    commands = [command for command, *_ in session] if paste is piped else []
    result = judge(read_capture_scenario(text, "", "made", commands)[0], text)
    assert result.verdict == "passed", result.summary


@few
@given(expectations(), PASTES)
def test_no_cut_of_a_passing_capture_fails(expected, paste):
    session, document = expected
    assert judge(document, paste(*session)).verdict == "passed"
    assert cuts_judged(document, paste(*session), "failed") == []


@few
@given(expectations(), PASTES, st.data())
def test_no_cut_and_no_removal_of_a_step_passes_a_capture_with_a_wrong_line(expected, paste, data):
    session, document = expected
    place = data.draw(st.integers(0, len(session) - 1))
    command, *lines = session[place]
    at = data.draw(st.integers(0, len(lines)))
    changes = [[*lines[:at], "job 2: lost", *lines[at:]]]
    if lines[at:]:
        changes += [[*lines[:at], *new, *lines[at + 1 :]] for new in ([], [lines[at] + "0"], [lines[at][:-1]])]
    text = paste(*session[:place], (command, *data.draw(st.sampled_from(changes))), *session[place + 1 :])

    assert judge(document, text).verdict == "failed"
    assert cuts_judged(document, text, "passed") == []
    for gone in range(len(session)):
        exchanges = re.split(r"(?=\(sim\) )", text)[1:]
        assert judge(document, "".join([*exchanges[:gone], *exchanges[gone + 1 :]])).verdict != "passed"


@settings(max_examples=EXAMPLES * 5, phases=[Phase.generate])
@given(expectations(), PASTES, st.data())
def test_any_change_to_one_judged_character_fails(expected, paste, data):
    session, document = expected
    places = [(n, k) for n, (_, *lines) in enumerate(session) for k in range(1, len(lines) + 1)]
    assume(places)
    n, k = data.draw(st.sampled_from(places))
    line = session[n][k]
    at = data.draw(st.sampled_from([at for at, character in enumerate(line) if character != " "]))
    new = data.draw(st.sampled_from(["", line[at] * 2, *"x0#é"]).filter(lambda new: new != line[at]))
    changed = (*session[n][:k], line[:at] + new + line[at + 1 :], *session[n][k + 1 :])
    assert judge(document, paste(*session[:n], changed, *session[n + 1 :])).verdict == "failed"


@few
@given(SESSIONS, st.integers(0, 3), st.sampled_from(["Killed\n$ ", SEGFAULT, ASAN]), st.sampled_from([0, 1, 13]))
def test_no_cut_of_a_crash_test_passes_if_its_program_died(session, steps_got_through, notice, code):
    document = Document("sample", steps=tuple(Step(command) for command, *_ in session), exit_code=code)
    fatal = next((command for command, *_ in session[steps_got_through:]), "quit")
    text = echoed(*session[:steps_got_through]) + f'{fatal}\n{notice}$ echo "exit=$?"\nexit=139\n$ '
    assert judge(document, text).verdict == "failed"
    assert cuts_judged(document, text, "passed") == []


@few
@given(PASTES, st.permutations(["job 1: up", "job 12: up since 10:41", "[gc] lost 3 pages", "ok"]))
def test_no_cut_fails_a_step_of_any_other_kind(paste, lines):
    steps = [
        {"expect": "ok\njob 12: up since 09:00\njob 1: up", "order": "any", "masks": [r"\d\d:\d\d"]},
        {"expect": "...\nok\n..."},
        {"contains": ["job 12: up"], "lacks": ["job 3"]},
    ]
    document = of_steps(*({"run": "look", **step} for step in steps), ignore=[r"^\[gc\] .* pages$"])
    text = paste(*[("look", *lines)] * 3)
    assert judge(document, text).verdict == "passed"
    assert cuts_judged(document, text, "failed") == []


def views(match, as_steps):
    if as_steps:
        return Document("sample", cluster=CLUSTER, steps=tuple(Step(command, match=match) for command in VIEWS))
    return Document("sample", cluster=CLUSTER, checks=tuple(Check(command, match) for command in VIEWS))


VIEW_SCENARIOS = st.builds(views, st.sampled_from(Match), st.booleans())


@settings(max_examples=4, phases=[Phase.generate])
@given(VIEW_SCENARIOS, PASTES)
def test_no_cut_of_a_passing_view_fails(document, paste):
    text = paste(*((command, *lines) for command, lines in VIEWS.items()))
    assert judge(document, text).verdict == "passed"
    assert cuts_judged(document, text, "failed") == []


@settings(max_examples=8, phases=[Phase.generate])
@given(st.sampled_from(Match), st.booleans(), PASTES, st.sampled_from(SYMPTOMS))
@example(Match.FORMAT, False, piped, SYMPTOMS[-1])
def test_no_cut_of_a_wrong_view_passes(match, as_step, paste, symptom):
    command = next(command for command, lines in VIEWS.items() if symptom[0] in "\n".join(lines))
    document = Document("sample", cluster=CLUSTER, checks=(Check(command, match),))
    if as_step:
        document = Document("sample", cluster=CLUSTER, steps=(Step(command, match=match),))
    right = paste((command, *VIEWS[command]))
    text = right.replace(*symptom)
    note(f"{match}: {text}")

    assert judge(document, text).verdict == "failed"
    assert cuts_judged(document, text, "passed") == []
