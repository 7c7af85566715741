"""The shared memory that a sandbox holds, measured from inside it.

A process is charged only for what it has mapped, and neither bubblewrap nor a resource limit caps the rest.
"""

from contextlib import suppress
from pathlib import Path

_BLOCK = 512


def shared_bytes() -> int:
    """Return the bytes in System V segments and in open memory files. The size of /dev/shm caps what lies there."""
    return _in_segments() + _in_memory_files()


def _in_segments() -> int:
    try:
        heading, *segments = (line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines())
    except OSError:  # The kernel has no such segments.
        return 0
    return sum(int(segment[heading.index(column)]) for segment in segments for column in ("rss", "swap"))


def _in_memory_files() -> int:
    sizes = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # The process has ended.
            for link in (folder / "fd").iterdir():
                with suppress(OSError):  # The file has been closed.
                    if str(link.readlink()).startswith("/memfd:"):
                        status = link.stat()
                        sizes[status.st_ino] = status.st_blocks * _BLOCK
    return sum(sizes.values())
