"""A bot sends results and edits, but never vouches for a result or sets one aside, on a page or by the API."""

import re

import pytest

from scenarios.core.models.accounts import User
from scenarios.gate.models import Retirement, Waiver
from scenarios.guards.models import UnitRun
from scenarios.runs.models.runs import Run, SignOff
from tests.support.writes import RECIPES, admin, load_recipes, sender  # noqa: F401

load_recipes()
pytestmark = pytest.mark.django_db
FOR_PEOPLE = re.compile(r"sign_?-?off|waive|withdraw|reinstate|retire|gate-proven")
RESERVED = [name for name in RECIPES if FOR_PEOPLE.search(name) and "invitation" not in name]
ALLOWED = [
    name
    for name, (route, _) in RECIPES.items()
    if re.fullmatch(r"(POST|PATCH) /api/v1/(bugs|scenarios|suites|runs|tests)(/cases|/{\w+})?", route)
]


def decisions():
    return [list(model.objects.values()) for model in (SignOff, Waiver, Retirement, Run, UnitRun)]


def prepared_for_a_bot(name, request):
    route, prepare = RECIPES[name]
    fixtures = prepare.__code__.co_varnames[: prepare.__code__.co_argcount]
    send = sender(route, prepare(*map(request.getfixturevalue, fixtures)))
    User.objects.filter(username="admin").update(role="bot")
    return send


@pytest.mark.usefixtures("admin")
@pytest.mark.parametrize("name", RESERVED)
def test_a_bot_is_refused(name, request):
    send = prepared_for_a_bot(name, request)
    before = decisions()
    response = send()
    assert decisions() == before
    assert response.status_code in (400, 403)  # A form is drawn again, with the reason.
    assert "a bot may not" in response.text


@pytest.mark.usefixtures("admin")
@pytest.mark.parametrize("name", ALLOWED)
def test_a_bot_sends_results_and_edits(name, request):
    assert prepared_for_a_bot(name, request)().status_code in (200, 201)
