"""A script can do whatever an editor's pages do, through the same services.

Every route that writes has a recipe, or test_second_click.py fails. Here each such page needs a twin or a reason.
"""

import inspect
import sys
import traceback
from collections import Counter
from pathlib import Path

import pytest
from django.db import connection, transaction
from pydantic import BaseModel

import scenarios
from tests.support.writes import RECIPES, load_recipes, sender

pytest_plugins = ["tests.support.writes"]
load_recipes()

SCENARIO = "/scenarios/{slug}"
TWINS = {
    "bug-new": ["POST /bugs"],
    "bug": ["PATCH /bugs/{id}", "POST /bugs/{id}/seen", "POST /bugs/{id}/comments"],
    "attachment-copy": ["POST /attachments/{number}/copy"],
    "attachment-remove": ["DELETE /attachments/{number}"],
    "bug-list": ["POST /bulk-edits", "POST /bulk-edits/{batch}/undo"],
    "bug-searches": ["PUT /searches/{name}", "DELETE /searches/{name}"],
    "bug-import": ["POST /records"],
    "bug-conflicts": ["POST /conflicts/{number}", "POST /bugs/{id}/renumber"],
    "bug-watch": ["PUT /bugs/{id}/watch", "DELETE /bugs/{id}/watch"],
    "bug-reopen": ["POST /bugs/{id}/reopen"],
    "inbox": ["POST /inbox/read", "POST /inbox/unread"],
    "inbox-mail": ["PUT /inbox/mail"],
    # Gitea
    "gitea-sync": ["POST /gitea/sync"],
    "gitea-make-bug": ["POST /gitea/issues/{number}/bug"],
    "gitea-bug-link": ["PUT /bugs/{id}/issue"],
    "gitea-bug-unlink": ["DELETE /bugs/{id}/issue"],
    "gitea-bug-drive": ["POST /bugs/{id}/issue/drive"],
    "gitea-bug-settle": ["POST /bugs/{id}/issue/settle"],
    "gitea-bug-open": ["POST /bugs/{id}/issue/request"],
    "gitea-bug-cancel": ["DELETE /bugs/{id}/issue/request"],
    "gitea-comment-send": ["POST /bugs/{id}/comments/{comment}/send"],
    "gitea-comment-cancel": ["DELETE /bugs/{id}/comments/{comment}/send"],
    "gitea-scenario-link": [f"POST {SCENARIO}/issues"],
    "gitea-scenario-unlink": [f"DELETE {SCENARIO}/issues/{{number}}"],
    "gitea-scenario-propose": [f"POST {SCENARIO}/pull-request"],
    "gitea-reopening": ["PUT /gitea/reopening"],
    "gitea-links-back": ["POST /gitea/links-back"],
    # Scenarios
    "scenario-new": ["POST /scenarios"],
    "scenario-upload": [f"PUT {SCENARIO}"],
    "scenario-restore": [f"POST {SCENARIO}/restore"],
    "scenario-settle": [f"POST {SCENARIO}/conflict"],
    "scenario-archive": [f"PUT {SCENARIO}/archive", f"DELETE {SCENARIO}/archive"],
    "scenario-clone": [f"POST {SCENARIO}/clone", f"POST {SCENARIO}/trim"],
    "capture-new": ["POST /captures"],
    "edit-details": [f"PATCH {SCENARIO}"],
    "edit-worker": [f"PUT {SCENARIO}/workers/{{name}}", f"DELETE {SCENARIO}/workers/{{name}}"],
    "edit-resource": [f"PUT {SCENARIO}/resources/{{name}}", f"DELETE {SCENARIO}/resources/{{name}}"],
    "edit-pool": [f"PUT {SCENARIO}/shared"],
    "edit-check": [f"POST {SCENARIO}/checks", f"DELETE {SCENARIO}/checks/{{number}}"],
    "edit-step": [f"PUT {SCENARIO}/steps/{{number}}"],
    "edit-running": [f"PATCH {SCENARIO}/running"],
    "steps": [
        f"POST {SCENARIO}/steps",
        f"DELETE {SCENARIO}/steps/{{number}}",
        f"POST {SCENARIO}/steps/{{number}}/move",
        f"POST {SCENARIO}/steps/{{number}}/accept",
        f"PUT {SCENARIO}/files/{{name}}",
    ],
    # Runs and builds
    "verify": [f"POST {SCENARIO}/runs"],
    "run": ["POST /bugs/{id}/signoffs"],
    "signoff-new": ["POST /bugs/{id}/signoffs"],
    "run-again": ["POST /runs/{number}/again"],
    "run-withdraw": ["POST /runs/{number}/withdrawal"],
    "run-reinstate": ["DELETE /runs/{number}/withdrawal"],
    "run-baseline": ["POST /runs/{number}/baseline"],
    "run-bug": ["POST /runs/{number}/bug"],
    "build": ["POST /builds/{name}/move"],
    # Jobs and the console
    "job-new": ["POST /jobs"],
    "job-cancel": ["POST /jobs/{number}/cancel"],
    "console-type": ["POST /jobs/{number}/lines"],
    "console-end": ["POST /jobs/{number}/end"],
    "console-again": ["POST /jobs/{number}/again"],
    "console-save": ["POST /jobs/{number}/scenario"],
    # Guards and the gate
    "tests-upload": ["POST /tests"],
    "tests-withdraw": ["POST /test-imports/{number}/withdrawal"],
    "tests-reinstate": ["DELETE /test-imports/{number}/withdrawal"],
    "unit-bug": ["POST /tests/{number}/bug"],
    "unit-guard": ["POST /tests/{number}/guard"],
    "bug-guards": ["POST /bugs/{id}/tests"],
    "proposals": ["POST /proposals"],
    "gate-waive": ["POST /builds/{name}/waivers"],
    "gate-withdraw": ["DELETE /builds/{name}/waivers/{number}"],
    "gate-retire": ["POST /retired-guards"],
    "gate-proven": ["POST /builds/{name}/signoffs"],
}
WITHOUT_A_TWIN = {
    "Signing in is for a browser": "account_login account_logout join held-form",
    "A token that leaks must not be able to take over its account": """
        account account_change_password account_set_password token-revoke gitea-disconnect""",
    "An admin manages people": "people person invitation-withdraw",
    "An admin decides, having read the dry run, whether the sync may write": "gitea-accept gitea-pause gitea-adopt",
}
SOURCE = Path(scenarios.__file__).parent
# What calls a service, and is none itself.
CALLERS = {"views", "api", "api.py", "pages", "templatetags"}


def test_every_page_that_writes_has_a_twin_or_a_reason():
    pages = {route for route, _ in RECIPES.values() if " " not in route}
    assert sorted([*TWINS, *" ".join(WITHOUT_A_TWIN.values()).split()]) == sorted(pages)


def outermost_service():
    for frame, _ in reversed(list(traceback.walk_stack(None))):
        path = Path(frame.f_code.co_filename)
        if path.is_relative_to(SOURCE) and not CALLERS.intersection(path.relative_to(SOURCE).parts):
            return f"{path.relative_to(SOURCE)}: {frame.f_code.co_name}"
    return "no service"


def writing_services(route, request):
    """Those that the route's view calls, and that change a table, in any of its recipes."""
    found = set()

    def note(execute, sql, *others):
        if sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE")):
            found.add(outermost_service())
        return execute(sql, *others)

    preparations = [prepare for each, prepare in RECIPES.values() if each == route]
    assert preparations, f"there is no operation {route}"
    for prepare in preparations:
        fixtures = list(map(request.getfixturevalue, inspect.signature(prepare).parameters))
        with transaction.atomic():
            send = sender(route, prepare(*fixtures))
            with connection.execute_wrapper(note):
                assert send().status_code < 400
            transaction.set_rollback(True)
    # Every write leaves a receipt.
    return {service for service in found if not service.startswith("core/forms/")}


@pytest.mark.parametrize("page", TWINS)
def test_a_pages_twins_write_through_the_same_services(admin, page, request):
    of_the_page, of_the_twins = writing_services(page, request), set()
    for twin in TWINS[page]:
        of_the_twins |= writing_services(twin.replace(" ", " /api/v1"), request)
    assert of_the_page
    assert of_the_page - of_the_twins == set()


def test_no_two_bodies_share_a_name_which_the_schema_would_give_to_only_one():
    bodies = set()
    for module in [each for name, each in sys.modules.items() if name.startswith("scenarios.") and ".api" in name]:
        bodies |= {each for _, each in inspect.getmembers(module, inspect.isclass) if issubclass(each, BaseModel)}
    assert [name for name, count in Counter(body.__name__ for body in bodies).items() if count > 1] == []
