"""A process with a pseudo-terminal of its own. Through a pipe C buffers its output, and a crash would lose it."""

import os
import shutil
import signal
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, chdir, suppress
from pathlib import Path
from typing import Any, NamedTuple

from scenarios.readers.transcript import Ending, EndingKind
from scenarios.runner.launch import StartError
from scenarios.runner.streams import Listener, Stream
from scenarios.text import quoted

END_OF_INPUT = b"\x04"
_SIZE = (10_000, 10_000)  # So that no program pages or wraps its output.
_PIECE = 1000
OUTPUT_FLAGS, LOCAL_FLAGS = 1, 3
_READING_A_TERMINAL = (b"wait_woken", b"n_tty_read")  # Where Linux keeps such a process.
_PAUSE = 0.002
# We ignore some of these, or our caller does, and a program would inherit that.
_RESET_SIGNALS = ("SIGINT", "SIGQUIT", "SIGPIPE", "SIGTERM", "SIGXFSZ", "SIGTSTP", "SIGTTIN", "SIGTTOU")


class Invocation(NamedTuple):
    """What to start. With `stdin`, a file, the process writes to two pipes and not to its terminal."""

    words: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    stdin: str | None = None


class Process:
    """One running program, with its terminal or pipes.

    `ending` is None until the process has been seen to end, or has been given up on.
    """

    def __init__(self, invocation: Invocation, listener: Listener) -> None:
        import termios  # Windows has none, and must still be able to list the commands.

        self._termios = termios
        self._listener = listener
        self._proc_files: dict[str, int] = {}
        self._code: int | None = None
        self.ending: Ending | None = None
        with ExitStack() as theirs, ExitStack() as ours:
            try:
                actions = self._connect(invocation.stdin, theirs, ours)
                self.pid = _spawn(invocation, actions)
            except OSError as error:
                name = quoted(Path(invocation.words[0]).name)
                raise StartError(f"the program {name} will not start: {error.strerror}") from None
            self._resources = ours.pop_all()
        self._exit: Stream | None = None
        with suppress(AttributeError, OSError):  # On Linux, its end wakes the listener.
            self._exit = self._listen_to(os.pidfd_open(self.pid), self._resources)

    def _listen_to(self, fd: int, ours: ExitStack) -> Stream:
        stream = self._listener.add(fd)
        ours.callback(os.close, fd)
        ours.callback(self._listener.remove, stream)
        return stream

    def _connect(self, stdin: str | None, theirs: ExitStack, ours: ExitStack) -> list[tuple[Any, ...]]:
        """Open the terminal and the pipes, and return what the new process must do to take them."""
        master, slave = os.openpty()
        # A terminal that nobody has open reads as closed, and a process with pipes may open its own later.
        (theirs if stdin is None else ours).callback(os.close, slave)
        self.terminal = self.stdout = self.stderr = self._listen_to(master, ours)
        self._termios.tcsetwinsize(slave, _SIZE)
        modes = self._termios.tcgetattr(slave)
        modes[OUTPUT_FLAGS] &= ~self._termios.OPOST
        self._termios.tcsetattr(slave, self._termios.TCSANOW, modes)
        # The first terminal that a session's leader opens becomes its controlling terminal.
        actions: list[tuple[Any, ...]] = [(os.POSIX_SPAWN_OPEN, 0, os.ttyname(slave), os.O_RDWR, 0)]
        if stdin is None:
            return [*actions, (os.POSIX_SPAWN_DUP2, 0, 1), (os.POSIX_SPAWN_DUP2, 0, 2)]
        pipes = []
        for number in (1, 2):
            reading, writing = os.pipe()
            theirs.callback(os.close, writing)
            pipes.append(self._listen_to(reading, ours))
            actions.append((os.POSIX_SPAWN_DUP2, writing, number))
        self.stdout, self.stderr = pipes
        return [*actions, (os.POSIX_SPAWN_OPEN, 0, stdin, os.O_RDONLY, 0)]

    def type_line(self, line: str, *, keeps_echo: bool = False) -> bool:
        """Type a line, and say whether to expect its echo, as from a line editor.

        The terminal's own echo is turned off, unless it `keeps_echo`.
        """
        data = line.encode()
        modes = self._termios.tcgetattr(self.terminal.fd)
        if not modes[LOCAL_FLAGS] & self._termios.ICANON:
            self.send(data + b"\n")
            return True
        if modes[LOCAL_FLAGS] & self._termios.ECHO and not keeps_echo:
            modes[LOCAL_FLAGS] &= ~self._termios.ECHO
            self._termios.tcsetattr(self.terminal.fd, self._termios.TCSANOW, modes)
        # A terminal cuts a line at 4,095 bytes. Ctrl-D in the middle of one hands over the part so far.
        pieces = [data[start : start + _PIECE] for start in range(0, len(data), _PIECE)]
        self.send(END_OF_INPUT.join(pieces) + b"\n")
        return bool(modes[LOCAL_FLAGS] & self._termios.ECHO)

    def has_echo(self) -> bool:
        return bool(self._termios.tcgetattr(self.terminal.fd)[LOCAL_FLAGS] & self._termios.ECHO)

    def reads_single_keys(self) -> bool:
        return not self._termios.tcgetattr(self.terminal.fd)[LOCAL_FLAGS] & self._termios.ICANON

    def send(self, data: bytes) -> None:
        self._listener.send(self.terminal, data)

    def has_ended(self) -> bool:
        if self.ending is None:
            if self._has_flooded():
                self.give_up(Ending(EndingKind.FLOODED))
            elif (self._exit is None or self._exit.is_closed) and self._reap(os.WNOHANG):
                self.ending = _ending_of(self._code or 0)
        return self.ending is not None

    def _has_flooded(self) -> bool:
        return self.terminal.has_flooded or self.stdout.has_flooded or self.stderr.has_flooded

    @property
    def holds_its_output(self) -> bool:
        """Whether it, or a child that it left, may still print."""
        return not (self.stdout.is_closed and self.stderr.is_closed)

    def listen(self, seconds: float) -> bool:
        """Wait that long at most for any program to print or end, and say whether one printed."""
        if self._exit is None and not self.holds_its_output:
            seconds = min(seconds, _PAUSE)  # It is about to end, and nothing will wake us then.
        return self._listener.wait(seconds)

    def wait(self, seconds: float) -> Ending:
        """Wait for its end, and kill it if that does not come in time."""
        deadline = time.monotonic() + seconds
        while not self.has_ended():
            left = deadline - time.monotonic()
            self.listen(left)
            if left <= 0 and not self.has_ended():
                self.give_up(Ending(EndingKind.TIMED_OUT, f"{seconds:g}"))
        self._listener.drain()
        if self._has_flooded():
            self.ending = Ending(EndingKind.FLOODED)
        assert self.ending
        return self.ending

    def is_reading(self) -> bool:
        """Say whether it is known to be waiting for a line. Only Linux can tell."""
        return self._from_proc("wchan") in _READING_A_TERMINAL

    def is_at_work(self) -> bool:
        """Say whether it is known not to be waiting for input. Only Linux can tell."""
        waits_in = self._from_proc("wchan")
        if waits_in in _READING_A_TERMINAL:
            return False
        # It may have fallen asleep since the first look.
        return _is_running(self._from_proc("stat")) or b"nanosleep" in waits_in + self._from_proc("wchan")

    def has_a_busy_thread(self) -> bool:
        with suppress(OSError):
            return any(_is_running(path.read_bytes()) for path in Path(f"/proc/{self.pid}/task").glob("*/stat"))
        return False

    def _from_proc(self, name: str) -> bytes:
        """Read one of its files in /proc, which stays open, since it is read at every step."""
        try:
            if name not in self._proc_files:
                self._proc_files[name] = os.open(f"/proc/{self.pid}/{name}", os.O_RDONLY)
                self._resources.callback(os.close, self._proc_files[name])
            return os.pread(self._proc_files[name], 1024, 0)
        except OSError:
            return b""

    def send_signal(self, number: int) -> None:
        """Signal every process in its group."""
        # Once it has been reaped and its children have gone, the number may be another's.
        if self._code is None or self.holds_its_output:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)

    def give_up(self, ending: Ending) -> None:
        self.ending = ending
        self.send_signal(signal.SIGKILL)
        self._reap(0)

    def _reap(self, options: int) -> bool:
        if self._code is None:
            pid, status = os.waitpid(self.pid, options)
            if pid:
                self._code = os.waitstatus_to_exitcode(status)
        return self._code is not None

    def close(self) -> None:
        """Kill the process and its group, and close its streams."""
        self.send_signal(signal.SIGKILL)
        self._reap(0)
        self._resources.close()
        self.stdout.is_closed = self.stderr.is_closed = True


def _spawn(invocation: Invocation, actions: list[tuple[Any, ...]]) -> int:
    """Start a process without copying ours, which `subprocess` would do in order to give it a controlling terminal.

    It starts with SIGHUP ignored. Otherwise its children would die of that as it ends, which they do not under a shell.
    """
    words, folder, environment, _ = invocation
    reset = [getattr(signal, name) for name in _RESET_SIGNALS]
    with ExitStack() as stack:
        # It inherits our folder and our way with SIGHUP, which we cannot change under other threads. A shell can.
        if threading.active_count() > 1:
            words = ["/bin/sh", "-c", 'trap "" HUP; cd "$0" && unset OLDPWD && exec "$@"', str(folder), *words]
        else:
            stack.enter_context(chdir(folder))
            stack.callback(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_IGN))
        path = _on_path(words[0], environment)
        return os.posix_spawn(
            path, list(words), environment, file_actions=actions, setsid=True, setsigdef=reset, setsigmask=()
        )


def _on_path(word: str, environment: Mapping[str, str]) -> str:
    if os.sep in word:
        return word
    return shutil.which(word, path=environment.get("PATH")) or word


def _is_running(stat: bytes) -> bool:
    return stat.rpartition(b")")[2][1:2] in (b"R", b"D")


def _ending_of(code: int) -> Ending:
    if code >= 0:
        return Ending(EndingKind.EXITED, str(code))
    name = f"signal {-code}"
    with suppress(ValueError):
        name = signal.Signals(-code).name
    return Ending(EndingKind.SIGNALLED, name)
