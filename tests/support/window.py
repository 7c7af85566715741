"""xceweb itself in a terminal window, as a person sees it and types into it."""

import os
import sys
import termios
from contextlib import contextmanager

import pyte

from scenarios.runner.process import OUTPUT_FLAGS, Invocation, Process
from scenarios.runner.streams import Listener
from tests.support.site import wait_until


class Window:
    def __init__(self, process):
        self.process = process
        self.screen = pyte.Screen(100, 30)
        self.stream = pyte.ByteStream(self.screen)

    def text(self):
        while self.process.listen(0):
            self.stream.feed(bytes(self.process.terminal.take()))
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, text):
        wait_until(lambda: text in self.text(), repr(text))

    def cell_at(self, text):
        row = next(number for number, line in enumerate(self.screen.display) if text in line)
        return self.screen.buffer[row][self.screen.display[row].index(text)]


@contextmanager
def window(checkout, *arguments, python=("-m", "xceweb")):
    environment = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "CI")}
    environment |= {"TERM": "xterm", "COLUMNS": "100", "LINES": "30"}
    process = Process(Invocation([sys.executable, *python, *arguments], checkout.folder, environment), Listener())
    termios.tcsetwinsize(process.terminal.fd, (30, 100))
    modes = termios.tcgetattr(process.terminal.fd)
    modes[OUTPUT_FLAGS] |= termios.OPOST
    termios.tcsetattr(process.terminal.fd, termios.TCSANOW, modes)
    try:
        yield Window(process)
    finally:
        process.close()
