import json

from hypothesis import given
from hypothesis import strategies as st

from scenarios.readers.transcript import Ending, EndingKind, Exchange, Transcript

LINES = st.sampled_from(["", "(sim) ", "(sim) count", "a\rb", "a\u2028b", "count=1"])
OUTPUTS = st.lists(LINES, max_size=3).map(tuple)
EXCHANGES = st.builds(Exchange, LINES, OUTPUTS, st.sampled_from(["(sim) ", "(y or n) ", ""]))


@given(OUTPUTS, st.lists(EXCHANGES, max_size=4), st.none() | EXCHANGES, st.sampled_from(EndingKind))
def test_a_transcript_comes_back_whole_from_its_text_and_layout(banner, typed, farewell, kind):
    transcript = Transcript(Exchange("", banner, "(sim) "), tuple(typed), farewell, Ending(kind, "3"))
    assert Transcript.from_layout(transcript.text, json.loads(json.dumps(transcript.layout))) == transcript
