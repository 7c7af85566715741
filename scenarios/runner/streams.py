"""Reading all of a scenario's programs at once, so that none blocks on its output while another is awaited."""

import os
import select
import time
from collections.abc import Callable

from scenarios.readers.capture.reading import MAX_LINES
from scenarios.text import MAX_FILE_BYTES

GLANCE = 0.05  # The longest wait, in seconds, before we ask whether to stop and look at the processes.
_KEPT_OF_A_FLOOD = 1 << 16


class StoppedError(Exception):
    """Whoever started the program has asked for it to be stopped."""


class Stream:
    """Our end of a terminal or a pipe. `data` has been read and not yet taken."""

    def __init__(self, fd: int) -> None:
        os.set_blocking(fd, False)
        self.fd = fd
        self.data = bytearray()
        self.unsent = b""
        self.is_closed = False
        self.has_flooded = False

    def send(self, data: bytes) -> None:
        """Write what the other end can take now. The listener sends the rest."""
        self.unsent += data
        try:
            self.unsent = self.unsent[os.write(self.fd, self.unsent) :]
        except BlockingIOError:
            pass
        except OSError:  # Nobody is left to read it.
            self.unsent = b""

    def receive(self) -> bytes:
        try:
            data = os.read(self.fd, 1 << 16)
        except BlockingIOError:
            return b""
        except OSError:
            data = b""
        self.is_closed = not data
        self.data += data
        return data

    def take(self, *, whole_lines: bool = False) -> bytearray:
        end = self.data.rfind(b"\n") + 1 if whole_lines else len(self.data)
        taken = self.data[:end]
        del self.data[:end]
        return taken


class Listener:
    """The streams of one play, which share one limit on what they may print."""

    def __init__(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        self._should_stop = should_stop
        self._poller = select.poll()
        self._streams: dict[int, Stream] = {}
        self._bytes = self._lines = 0

    def add(self, fd: int) -> Stream:
        self._streams[fd] = stream = Stream(fd)
        self._poller.register(fd, select.POLLIN)
        return stream

    def remove(self, stream: Stream) -> None:
        if self._streams.pop(stream.fd, None):
            self._poller.unregister(stream.fd)

    def send(self, stream: Stream, data: bytes) -> None:
        stream.send(data)
        if stream.fd in self._streams:
            self._poller.modify(stream.fd, select.POLLIN | (select.POLLOUT if stream.unsent else 0))

    def wait(self, seconds: float) -> bool:
        """Read whatever comes first within that time, or within a glance. Say whether anything came."""
        if self._should_stop():
            raise StoppedError
        heard = False
        for fd, _ in self._poller.poll(max(min(seconds, GLANCE), 0) * 1000):
            stream = self._streams[fd]
            if stream.unsent:
                self.send(stream, b"")
            if data := stream.receive():
                heard = True
                self._count(stream, data)
            if stream.is_closed or stream.has_flooded:
                self.remove(stream)
        return heard

    def wait_for(self, condition: Callable[[], bool], seconds: float) -> bool:
        """Listen until the condition holds or the time is up, and say whether it holds."""
        deadline, pause = time.monotonic() + seconds, 0.001
        while not condition():
            left = deadline - time.monotonic()
            if left <= 0:
                return False
            self.wait(min(left, pause))
            pause = min(1.25 * pause, GLANCE)
        return True

    def drain(self) -> None:
        """Read what has been written so far. A program that never pauses is left after more than a pipe holds."""
        for _ in range(64):
            if not self.wait(0):
                return

    def _count(self, stream: Stream, data: bytes) -> None:
        self._bytes += len(data)
        self._lines += data.count(b"\n")
        if self._bytes > MAX_FILE_BYTES or self._lines > MAX_LINES:
            stream.has_flooded = True
            self._bytes -= max(len(stream.data) - _KEPT_OF_A_FLOOD, 0)
            self._lines -= stream.data.count(b"\n", _KEPT_OF_A_FLOOD)
            del stream.data[_KEPT_OF_A_FLOOD:]
