import pytest

from scenarios.errors import RefusedError


@pytest.mark.parametrize("text", ["bug-7 has changed", "v2.4 has no results", "test_kill guards nothing"])
def test_a_name_at_the_start_of_a_sentence_keeps_its_spelling(text):
    assert RefusedError(text).sentence == text


def test_a_word_at_the_start_of_a_sentence_gets_a_capital():
    assert RefusedError("build v2.4 has no results").sentence == "Build v2.4 has no results"
