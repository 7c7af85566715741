"""gunicorn, on a socket that is already open."""

import os
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connections
from django.urls import reverse
from gunicorn.app.base import BaseApplication

from scenarios.ops.worker import run_forever

# Each process has this many threads that read, and this many that write. Every one keeps a database connection.
THREADS = 8
_WRITING_THREADS = 4
# These only wait for clients and for the threads above, and start when they are needed.
_CLIENT_THREADS = 256
GRACE_SECONDS = 30
# After each query, the thread that holds the write lock waits this long for a busy one to yield. Python's own is 5 ms.
_SWITCH_SECONDS = 0.001
_MEMORY_FOLDER = "/dev/shm"


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, listener: socket.socket, workers: int) -> None:
        self.stopping = threading.Event()
        self.syncing: threading.Thread | None = None
        self.options = {
            "bind": f"fd://{listener.detach()}",
            "workers": workers,
            "threads": _CLIENT_THREADS,
            "preload_app": True,
            "graceful_timeout": GRACE_SECONDS,
            "timeout": 120,
            "limit_request_line": 8190,
            # Each worker's heartbeat is a temporary file, which a full disk may have no room for.
            "worker_tmp_dir": _MEMORY_FOLDER if os.access(_MEMORY_FOLDER, os.W_OK) else None,
            "loglevel": "warning",
            "control_socket_disable": True,
            "post_worker_init": self._start_syncing,
            "worker_exit": self._stop_syncing,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Callable[..., Any]:
        from xceweb.lanes import Lanes
        from xceweb.wsgi import application

        # Before the fork: import the views, make the key, and leave no connection for workers to share.
        reverse("home")
        str(settings.SECRET_KEY)
        connections.close_all()
        sys.setswitchinterval(_SWITCH_SECONDS)
        return Lanes(application, THREADS, _WRITING_THREADS)

    def _start_syncing(self, worker: object) -> None:
        self.syncing = threading.Thread(target=run_forever, args=[self.stopping], name="gitea-sync", daemon=True)
        self.syncing.start()

    def _stop_syncing(self, arbiter: object, worker: object) -> None:
        self.stopping.set()
        if self.syncing:
            self.syncing.join(GRACE_SECONDS / 3)
