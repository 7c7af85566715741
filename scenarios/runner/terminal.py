"""A process on a pseudo-terminal. Through a pipe C buffers its output, and a crash would lose all of it."""

import os
import select
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from scenarios.errors import InputError
from scenarios.text import quoted

END_OF_INPUT = b"\x04"
_SIZE = (10_000, 10_000)  # So that no program pages or wraps its output.
_PIECE = 1000
_OUTPUT_FLAGS, _LOCAL_FLAGS = 1, 3
_READING_A_TERMINAL = (b"wait_woken", b"n_tty_read")  # Where Linux keeps such a process.


class StartError(InputError):
    """The program cannot be started at all."""


class Terminal:
    """It is built on `subprocess`, which starts a process without copying ours."""

    def __init__(self, words: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        import termios  # Windows has none, and must still be able to list the commands.

        self._termios = termios
        self._fd, theirs = os.openpty()
        try:
            termios.tcsetwinsize(theirs, _SIZE)
            modes = termios.tcgetattr(theirs)
            modes[_OUTPUT_FLAGS] &= ~termios.OPOST
            termios.tcsetattr(theirs, termios.TCSANOW, modes)
            self.process = subprocess.Popen(
                words, stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder, env=environment, start_new_session=True
            )
        except OSError as error:
            os.close(self._fd)
            raise StartError(f"the program {quoted(Path(words[0]).name)} will not start: {error.strerror}") from None
        finally:
            os.close(theirs)
        os.set_blocking(self._fd, False)
        self._poller = select.poll()
        self._unsent = b""
        self._proc_files: dict[str, int] = {}
        self.is_closed = False

    def type_line(self, line: str) -> bool:
        """Returns whether a line editor reads it, which echoes what it is given."""
        data = line.encode()
        modes = self._termios.tcgetattr(self._fd)
        if not modes[_LOCAL_FLAGS] & self._termios.ICANON:
            self.send(data + b"\n")
            return True
        if modes[_LOCAL_FLAGS] & self._termios.ECHO:
            modes[_LOCAL_FLAGS] &= ~self._termios.ECHO
            self._termios.tcsetattr(self._fd, self._termios.TCSANOW, modes)
        # A terminal cuts a line at 4,095 bytes. Ctrl-D in the middle of one hands over the part so far.
        pieces = [data[start : start + _PIECE] for start in range(0, len(data), _PIECE)]
        self.send(END_OF_INPUT.join(pieces) + b"\n")
        return False

    def send(self, data: bytes) -> None:
        """What the terminal cannot take now is sent by `read`."""
        self._unsent += data
        try:
            self._unsent = self._unsent[os.write(self._fd, self._unsent) :]
        except BlockingIOError:
            pass
        except OSError:  # Nobody is left to read it.
            self._unsent = b""

    def read(self, seconds: float) -> bytes:
        """Empty if nothing came in time, or if no process has the terminal open any more."""
        events = select.POLLIN
        if self._unsent:
            events |= select.POLLOUT
        self._poller.register(self._fd, events)
        if not self._poller.poll(seconds * 1000):
            return b""
        if self._unsent:
            self.send(b"")
        try:
            data = os.read(self._fd, 1 << 16)
        except BlockingIOError:
            return b""
        except OSError:
            data = b""
        self.is_closed = not data
        return data

    def is_at_work(self) -> bool:
        """Whether the program is known not to be waiting for input. Only Linux can tell."""
        try:
            waits_in = self._from_proc("wchan")
            if waits_in in _READING_A_TERMINAL:
                return False
            state = self._from_proc("stat").rpartition(b")")[2][1:2]
            if state in (b"R", b"D"):
                return True
            # It may have fallen asleep since the first look.
            return b"nanosleep" in waits_in + self._from_proc("wchan")
        except OSError:
            return False

    def _from_proc(self, name: str) -> bytes:
        """The file stays open, since it is read at every step."""
        if name not in self._proc_files:
            self._proc_files[name] = os.open(f"/proc/{self.process.pid}/{name}", os.O_RDONLY)
        return os.pread(self._proc_files[name], 1024, 0)

    def kill(self) -> None:
        """The program, and every process in its group."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self) -> None:
        for fd in (self._fd, *self._proc_files.values()):
            os.close(fd)
