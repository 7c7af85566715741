import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.errors import InputError
from scenarios.readers.transcript import (
    CLEAN_EXIT,
    Aside,
    Channel,
    Ending,
    EndingKind,
    Exchange,
    Plays,
    ProgramEnd,
    Transcript,
)

LINES = st.sampled_from(["", "(sim) ", "(sim) count", "a\rb", "a\u2028b", "count=1"])
OUTPUTS = st.lists(LINES, max_size=3).map(tuple)
EXCHANGES = st.builds(Exchange, LINES, OUTPUTS, st.sampled_from(["(sim) ", "(y or n) ", ""]))


@given(OUTPUTS, st.lists(EXCHANGES, max_size=4), st.none() | EXCHANGES, st.sampled_from(EndingKind))
def test_a_transcript_comes_back_whole_from_its_text_and_layout(banner, typed, farewell, kind):
    transcript = Transcript(Exchange("", banner, "(sim) "), tuple(typed), farewell, Ending(kind, "3"))
    assert Transcript.from_layout(transcript.text, json.loads(json.dumps(transcript.layout))) == transcript


NAMES = st.sampled_from(["", "cli", "db.2"])
ENDINGS = st.builds(Ending, st.sampled_from(EndingKind), st.sampled_from(["0", "SIGSEGV"]))
ASIDES = st.builds(Aside, st.sampled_from(Channel), NAMES, OUTPUTS | st.just(("cli| twice",)))
OF_PROGRAMS = st.builds(Exchange, LINES, OUTPUTS, LINES, NAMES, st.none() | ENDINGS, st.lists(ASIDES).map(tuple))
SEVERAL = st.lists(OF_PROGRAMS, max_size=3).map(tuple)


@settings(derandomize=True)
@given(SEVERAL, SEVERAL, st.lists(st.builds(ProgramEnd, NAMES, ENDINGS, st.booleans(), st.booleans())), st.booleans())
def test_programs_logs_endings_and_plays_come_back_too(typed, loading, others, retries):
    start = Exchange("", (), "(sim) ")
    transcript = Transcript(start, typed, None, CLEAN_EXIT, loading, tuple(others), Plays(3, 1, retries))
    assert Transcript.from_layout(transcript.text, json.loads(json.dumps(transcript.layout))) == transcript


@pytest.mark.parametrize(
    "change",
    [
        {"plays": [3, 4, False]},
        {"plays": [0, 0, False]},
        {"loading": 5},
        {"others": [["a b", ["exited", "0"], True, True]]},
        {"outputs": [["", 0, "", {"asides": [["log", "cli", 1]]}]]},
    ],
)
def test_a_layout_that_cannot_be_true_is_refused(change):
    transcript = Transcript(Exchange("", ("banner",), "(sim) "), (), None, CLEAN_EXIT)
    with pytest.raises(InputError):
        Transcript.from_layout(transcript.text, transcript.layout | change)
