"""Giving a program's terminal to the person at ours."""

import os
import select
import sys
import termios
import tty
from contextlib import suppress

from scenarios.runner.process import LOCAL_FLAGS, OUTPUT_FLAGS
from scenarios.runner.repl import Repl
from scenarios.runner.streams import Listener

_PAUSE = 0.01


def hand_over(repl: Repl, listener: Listener) -> None:
    """Show the prompt again, and pass keys and output through until the program ends. Ctrl-C is the program's too."""
    keyboard, screen, process = sys.stdin.fileno(), sys.stdout.buffer, repl.process
    sys.stdout.flush()
    _make_ordinary(process.terminal.fd)
    process.terminal.data[:0] = repl.prompt.encode()
    repl.was_asked_to_end = True
    ours = termios.tcgetattr(keyboard)
    _pass_keys_through(keyboard)
    try:
        while True:
            with suppress(termios.error):
                termios.tcsetwinsize(process.terminal.fd, termios.tcgetwinsize(keyboard))
            has_ended = process.has_ended()
            listener.wait(_PAUSE)
            listener.drain()
            screen.write(process.terminal.take())
            screen.flush()
            if has_ended:
                return
            if select.select([keyboard], [], [], 0)[0]:
                keys = os.read(keyboard, 4096)
                if not keys:
                    return
                process.send(keys)
    finally:
        termios.tcsetattr(keyboard, termios.TCSADRAIN, ours)


def _pass_keys_through(keyboard: int) -> None:
    """Make our terminal's input raw, but not its output. gdb and readline restore modes that send bare line feeds."""
    output_flags = termios.tcgetattr(keyboard)[OUTPUT_FLAGS]
    tty.setraw(keyboard, termios.TCSADRAIN)
    modes = termios.tcgetattr(keyboard)
    modes[OUTPUT_FLAGS] = output_flags
    termios.tcsetattr(keyboard, termios.TCSADRAIN, modes)


def _make_ordinary(terminal: int) -> None:
    """Undo what suits a script: a person needs the echo."""
    modes = termios.tcgetattr(terminal)
    if modes[LOCAL_FLAGS] & termios.ICANON:
        modes[LOCAL_FLAGS] |= termios.ECHO
    termios.tcsetattr(terminal, termios.TCSANOW, modes)
