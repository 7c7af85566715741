"""Free ports, of which no two scenarios on one machine ever hold the same."""

import random
import socket
from contextlib import ExitStack

from scenarios.runner.launch import StartError

# Below the range from which systems give ports to outgoing connections, so that none of those takes ours meanwhile.
_PORTS = range(10_000, 21_000)
_TRIES = 2000


def reserve_port(held: ExitStack) -> int:
    """Return a free port, which is ours until `held` is closed.

    The program must be able to bind the port itself, so we bind a twin of it in the range above. That works as a lock
    between all users' runs, and the system lifts it however we end.
    """
    for _ in range(_TRIES):
        port = random.SystemRandom().choice(_PORTS)
        with ExitStack() as lock:
            try:
                lock.enter_context(socket.socket()).bind(("127.0.0.1", port + len(_PORTS)))
                for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
                    with socket.socket(type=kind) as trial:
                        trial.bind(("", port))
            except OSError as error:
                reason = error.strerror
                continue
            held.enter_context(lock.pop_all())
            return port
    raise StartError(f"no port from {_PORTS[0]} to {_PORTS[-1]} is free: {reason}")
