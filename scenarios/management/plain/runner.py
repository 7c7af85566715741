"""xceweb runner"""

import hashlib
import socket
import uuid
from argparse import ArgumentParser
from collections.abc import Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from scenarios.errors import InputError
from scenarios.git.checkout import top_of
from scenarios.management.plain.common import ending_tidily
from scenarios.management.plain.console import Console
from scenarios.runner.launch import Kind
from scenarios.runner.project import FILE_NAME, find_project

HELP = "Build and run what people ask for in the browser."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--server",
        metavar="URL",
        help="take jobs from there, with a bot's token in XCEWEB_TOKEN; else from this machine",
    )
    parser.add_argument(
        "--jobs", type=int, default=2, metavar="N", help="how many may build or run at once; 2 if unset"
    )
    parser.add_argument(
        "--no-sandbox",
        action="store_true",
        help="run programs without bubblewrap, which gives every editor a shell here",
    )


def main(options: Mapping[str, Any], console: Console) -> int:
    """Work until a signal ends the runner."""
    # These need Unix, and Windows must still be able to list the commands.
    from scenarios.client.jobs import RunnerPoll
    from scenarios.management.job_runner.builds import Workshop
    from scenarios.management.job_runner.loop import Loop
    from scenarios.management.job_runner.queues import DatabaseQueue, ServerQueue
    from scenarios.runner.own_process import keep_private
    from scenarios.runner.sandbox import require_bubblewrap

    def say(text: str) -> None:
        console.say(text)
        console.out.flush()

    project, top = find_project(), top_of(Path.cwd())
    if top is None or not (project.folder / FILE_NAME).is_file():
        raise InputError(f"a runner starts in a git clone of the project, with its {FILE_NAME}")
    if not 1 <= options["jobs"] <= 1000:
        raise InputError("--jobs must be from 1 to 1,000")
    if options["no_sandbox"]:
        console.warn("There is no sandbox: every editor can do whatever this account can on this machine.")
    else:
        require_bubblewrap()
    keep_private()
    queue = DatabaseQueue() if options["server"] is None else ServerQueue(options["server"])

    clone = f"{top.name[:60]}-{hashlib.sha256(bytes(project.folder)).hexdigest()[:6]}"
    cache = user_cache_path("xceweb").resolve() / "runner" / clone
    shop = Workshop(top, project.folder / FILE_NAME, cache, is_sandboxed=not options["no_sandbox"])
    with ending_tidily(), ExitStack() as held:
        introduction = RunnerPoll(
            name=_free_name(f"{socket.gethostname()}/{clone}", cache, held),
            instance=uuid.uuid4().hex,
            slots=options["jobs"],
            is_sandboxed=shop.is_sandboxed,
            variants=[each.variant for each in project.other_variants],
            programs=[name for name, each in project.programs.items() if each.kind is not Kind.SERVICE],
        )
        Loop(shop, queue, introduction, say).run()
    return 0


def _free_name(name: str, cache: Path, held: ExitStack) -> str:
    """Return a name that no other runner of this clone has now. So one that is started again gets its old name."""
    import fcntl

    try:
        cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"builds cannot be kept in {cache} ({error.strerror}); set XDG_CACHE_HOME") from None
    for number in count(1):
        try:
            # Unlike flock's, this lock is not shared with the jobs' processes.
            fcntl.lockf(held.enter_context((cache / f"runner-{number}").open("ab")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            continue
        break
    return name if number == 1 else f"{name}-{number}"
