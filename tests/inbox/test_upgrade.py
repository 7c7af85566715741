import importlib

from django.apps import apps

from scenarios.bugs.editing import edit_bug
from scenarios.inbox.models import Watch
from scenarios.runs.signoffs import Statement, sign_off_visually
from tests.support.inbox import ADA, BOB, CLEO, told


def test_people_hear_of_what_they_filed_or_signed_off_before_there_were_inboxes(bug):
    for actor in (ADA, BOB, BOB._replace(name="no-account")):
        sign_off_visually(bug, "build-1", Statement("verified", note="By eye"), actor, None)
    Watch.objects.all().delete()
    importlib.import_module("scenarios.migrations.0026_first_watchers").watch_what_was_filed_or_signed(apps, None)
    edit_bug(bug, {"status": "fixed"}, CLEO)
    assert told(ADA) == told(BOB) == [("cleo", "open → fixed")]
