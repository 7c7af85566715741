"""A real shell at a terminal, and what a person would copy from its window."""

import os
import select
import subprocess
import termios
import time

import pyte

from tests.support.programs import installed

PROMPT = "qa@lab:~$ "
_COLUMNS, _ROWS = 160, 80
_OPTIONS = {
    "bash": ["--norc", "-i"],
    "dash": ["-i"],
    "zsh": ["-f", "-i"],
    "fish": ["--no-config", "-C", f"function fish_prompt; echo -n '{PROMPT}'; end"],
}
SHELLS = tuple(_OPTIONS)


class Shell:
    def __init__(self, name, folder):
        self.name = name
        self._ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (_ROWS, _COLUMNS))
        self._process = subprocess.Popen(
            [installed("setsid"), "--ctty", installed(name), *_OPTIONS[name]],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            cwd=folder,
            env={"PATH": os.environ["PATH"], "HOME": str(folder), "PS1": PROMPT, "TERM": "xterm", "LC_ALL": "C.UTF-8"},
        )
        os.close(theirs)
        self.clear()
        self._wait(lambda: self.copied().endswith(PROMPT.strip()))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        os.close(self._ours)

    def clear(self):
        self._screen = pyte.Screen(_COLUMNS, _ROWS)
        self._stream = pyte.ByteStream(self._screen)
        self._stream.feed(PROMPT.encode())
        self._sent = b""

    def copied(self):
        """The window's text."""
        rows = (self._screen.buffer[row] for row in range(self._screen.cursor.y + 1))
        return "\n".join("".join(row[n].data for n in range(max(row, default=-1) + 1)).rstrip() for row in rows)

    def logged(self):
        """All that was sent to the window, as script(1) would save it."""
        return self._sent.decode()

    def enter(self, keys, until=(PROMPT, "(sim) ")):
        """Type the keys, and wait for the next prompt."""
        row = self._screen.cursor.y
        os.write(self._ours, keys.encode())
        self._wait(lambda: self._screen.cursor.y > row and f"{self.copied()} ".endswith(until))

    def _wait(self, is_done):
        deadline = time.monotonic() + 60
        while True:
            assert time.monotonic() < deadline, self.copied()
            if select.select([self._ours], [], [], 0.05)[0]:
                data = os.read(self._ours, 65536)
                self._sent += data
                self._stream.feed(data)
                if is_done():
                    return
