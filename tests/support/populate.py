"""A little of everything that users store."""

import io

from PIL import Image

from scenarios.bugs.editing import add_comment, edit_bug, get_bug
from scenarios.core.actor import Actor, Via
from scenarios.library.snapshots import get_scenario
from scenarios.runs.models.runs import Decision
from scenarios.runs.pastes import record_run
from scenarios.runs.signoffs import Statement, sign_off_run

PASSING = "(sim) info worker w\nresource mem: value=2048.000000 (2.00 KB) used=1024.000000 (1.00 KB)\n(sim) "
FAILING = "(sim) info worker w\nresource mem: value=2048.00 used=1024.00\n"


def png():
    Image.new("RGB", (8, 8), "teal").save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def populate():
    """On top of the bundled scenarios: an edit, a comment, two runs, and a sign-off with a screenshot."""
    actor, bug, scenario = Actor("editor", Via.PAGE), get_bug("bug-1800"), get_scenario("bug-1800")
    edit_bug(bug, {"severity": "high", "section:Environment": "队列 on a replayed cluster"}, actor)
    add_comment(bug, "Seen on two hosts.", actor)
    record_run(scenario, FAILING, "build-1", actor)
    run, _ = record_run(scenario, PASSING, "build-2", actor)
    return sign_off_run(
        bug, run, Statement(Decision.VERIFIED, "Looks right.", screenshots=[("shot.png", png())]), actor
    )
