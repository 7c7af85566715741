import pytest

from scenarios.readers.terminal import shown_paste, shown_text


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        ("\x1b[1;31mred\x1b[0m\r\n", "red\n"),
        ("\x1b]0;title\x07\x1b[?2004h(sim) ", "(sim) "),
        ("infp\x08\x1b[Ko", "info"),
        ("10%\r100%\ndone", "100%\ndone"),
        ("a long line\r\x1b[Kshort", "short"),
        ("wrker\x1b[4D\x1b[1@o", "worker"),
        ("cut\x1b[3", "cut"),
        ("ab\x08\x1b[1;2Dc", "cb"),
        ("ab\r\x1b[?1Kc", "cb"),
        ("ab\r\x1b[7Kc", "cb"),
        ("日本\rx", "x 本"),
    ],
)
def test_what_was_sent_becomes_what_was_shown(sent, shown):
    assert shown_text(sent) == shown


def test_a_paste_loses_old_line_ends_no_break_spaces_and_the_frame_of_script():
    assert shown_paste("Script started on 2026-01-01\ra\xa0b\r") == "\na b\n"
