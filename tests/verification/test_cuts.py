"""A scenario made from a capture passes it, and cutting a capture never turns its verdict round."""

from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

from scenarios.cluster import Check, Document, Match, Step
from scenarios.readers.capture.scenario import read_capture_scenario
from scenarios.verification.judge import judge
from tests.support.captures import BARE_MEM, CLUSTER, GOOD, MAXMEM, MEM, SLOTS, TYPE, ZERO_TYPE
from tests.support.pastes import echoed, of_steps, piped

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
    session = draw(SESSIONS)
    if draw(st.booleans()):
        session = list({command: (command, *lines) for command, *lines in session}.values())
        checks = [Check(command, baseline="\n".join(lines)) for command, *lines in session]
        return session, Document("sample", checks=tuple(checks))
    return session, Document("sample", steps=tuple(Step(command, "\n".join(lines)) for command, *lines in session))


@settings(max_examples=EXAMPLES * 8, phases=[Phase.generate])
@given(
    st.lists(st.tuples(ODD_COMMANDS, st.lists(ODD_LINES, max_size=3)), min_size=1, max_size=4), PASTES, st.booleans()
)
def test_a_scenario_made_from_a_capture_passes_it(outputs, paste, has_last_prompt):
    session = [("info job 99", "job 99: up"), *((command, *lines) for command, lines in outputs)]
    text = paste(*session)
    if not has_last_prompt and "".join(outputs[-1][1]):
        text = text.removesuffix("(sim) ")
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
def test_no_cut_of_a_capture_with_a_wrong_line_passes_unless_it_leaves_just_the_expected_text(expected, paste, data):
    session, document = expected
    place = data.draw(st.integers(0, len(session) - 1))
    command, *lines = session[place]
    at = data.draw(st.integers(0, len(lines)))
    changes = [[*lines[:at], "job 2: lost", *lines[at:]]]
    if lines[at:]:
        changes += [[*lines[:at], *new, *lines[at + 1 :]] for new in ([], [lines[at] + "0"], [lines[at][:-1]])]
    text = paste(*session[:place], (command, *data.draw(st.sampled_from(changes))), *session[place + 1 :])

    assert judge(document, text).verdict == "failed"
    right = paste(*session).removesuffix("(sim) ").rstrip()
    assert {cut.rstrip() for cut in cuts_judged(document, text, "passed")} <= {right}


@few
@given(PASTES, st.permutations(["job 1: up", "job 12: up since 10:41", "[gc] lost 3 pages", "ok"]))
def test_no_cut_fails_a_step_of_any_other_kind(paste, lines):
    steps = [
        {"expect": "ok\njob 12: up since 09:00\njob 1: up", "order": "any", "masks": [r"\d\d:\d\d"]},
        {"expect": "...\nok\n..."},
        {"contains": ["job 12: up"], "lacks": ["lost"]},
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
def test_no_cut_of_a_wrong_view_passes_unless_it_falls_on_a_line_end_before_the_wrong_line(
    match, as_step, paste, symptom
):
    command = next(command for command, lines in VIEWS.items() if symptom[0] in "\n".join(lines))
    document = Document("sample", cluster=CLUSTER, checks=(Check(command, match),))
    if as_step:
        document = Document("sample", cluster=CLUSTER, steps=(Step(command, match=match),))
    right = paste((command, *VIEWS[command]))
    text = right.replace(*symptom)

    assert judge(document, text).verdict == "failed"
    last_lines = {cut.rstrip().rpartition("\n")[2] for cut in cuts_judged(document, text, "passed")}
    assert last_lines <= {line for line in right.splitlines() if line in text.splitlines() and "Worker" not in line}


def test_a_capture_that_ends_at_the_command_or_heading_of_another_worker_is_not_verified():
    document = Document("sample", checks=(Check("info worker all", Match.FORMAT),))
    for end in ("(sim) info worker n2", "(sim) info worker n2\n", "(sim) info worker n2\nWorker n2 [ok]\n"):
        assert judge(document, GOOD + end).verdict == "not verified"
    assert judge(document, GOOD + "(sim) info worker n2\nunknown worker\n").verdict == "passed"
    assert judge(document, GOOD.replace("worker pc13v", "worker all") + "1 worker listed").verdict == "passed"
