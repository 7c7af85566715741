"""Unit tests' results, and bugs that they guard."""

from xml.sax.saxutils import escape, quoteattr

from scenarios.bugs.editing import create_bug, get_bug
from scenarios.core.actor import Actor, Via
from scenarios.git.provenance import Provenance
from scenarios.guards.importing import import_cases
from scenarios.guards.models import UnitTest
from scenarios.guards.sources import guard_names
from scenarios.readers.unit_cases import Case, State

CI = Actor("ci", Via.API)
_ELEMENTS = {"passed": "", "failed": "<failure>{}</failure>", "error": "<error>{}</error>", "skipped": "<skipped/>"}


def junit(states, text="2 != 0"):
    """`states` are by name."""
    cases = [
        f'<testcase classname="queue" name={quoteattr(name)}>{_ELEMENTS[state].format(escape(text))}</testcase>'
        for name, state in states.items()
    ]
    return f"<testsuite>{''.join(cases)}</testsuite>"


def send_tests(build, group="queue", is_upload=False, **states):
    """`build` is a name or a provenance. Unless it is an upload, a checkout tells that no test has been edited."""
    if isinstance(build, str):
        build = Provenance(build)
    cases = [Case(group, name, State(state), f"{name} said why") for name, state in states.items()]
    return import_cases(build, cases, CI, digests=None if is_upload else unedited()).run


def unedited():
    return dict.fromkeys(guard_names(), "")


def guarded(*tests, public_id="bug-7", status="fixed", **fields):
    return create_bug(CI, title="Slots leak", public_id=public_id, status=status, tests=list(tests), **fields)


def evidence(public_id="bug-7"):
    return get_bug(public_id).evidence


def result_url(run, name):
    return f"/builds/{run.build_id}/tests/{UnitTest.objects.get(name=name).pk}/"
