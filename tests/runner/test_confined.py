"""A play that a runner asks of a player, which answers from another process."""

import pytest

from scenarios.cluster import Document, Step
from scenarios.readers.transcript import Ending, EndingKind
from scenarios.runner.confined import play
from scenarios.runner.project import read_project


@pytest.mark.parametrize(
    ("command", "ending"),
    [("kill -SEGV $$", Ending(EndingKind.SIGNALLED, "SIGSEGV")), ("exit 3", Ending(EndingKind.EXITED, "3"))],
)
def test_a_play_that_ends_before_its_last_step_has_a_transcript(tmp_path, command, ending):
    (tmp_path / "xceweb.toml").write_text('exec = "sh"\nprompt = "> "\nenv = { PS1 = "> " }\n')
    document = Document("ends", steps=(Step(command), Step("echo late", "late\n")))
    transcript = play(None, read_project(tmp_path / "xceweb.toml").launch(), document, retry=False)
    assert (transcript.ending, transcript.farewell) == (ending, None)
