"""What does not apply is left out of a page, and a page is never blank."""

import pytest

from scenarios.cluster import Document, Step
from scenarios.git.provenance import Provenance
from scenarios.library.saving import save_scenario
from tests.support.history import CI, FAIL, send

pytestmark = pytest.mark.django_db


def test_a_scenario_that_expects_nothing_offers_no_verifying(editor):
    save_scenario(Document("bare"), CI)
    save_scenario(Document("job", steps=(Step("info job 7", "done\n"),)), CI)
    assert [editor.get(f"/scenarios/{slug}/").text.count("Verify a build") for slug in ("bare", "job")] == [0, 1]


def test_a_steps_form_folds_only_the_rare_fields_that_are_not_in_use(editor):
    save_scenario(Document("job", steps=(Step("info job 7", "done\n", timeout=5, exit_code=0),)), CI)
    shown, folded = editor.get("/scenarios/job/edit/step/?name=1&seen=1").text.split("More options")
    for name, is_shown in {"expect": True, "timeout": True, "exit_code": True, "units": False, "stdin": False}.items():
        assert (f'name="{name}"' in shown, f'name="{name}"' in folded) == (is_shown, not is_shown)


@pytest.mark.parametrize("page", ["/scenarios/leak/", "/scenarios/leak/verify/"])
def test_a_scenarios_runs_say_which_are_a_pull_requests(editor, page):
    send(Provenance("other", commit="c" * 40, branch="other", pr=12), FAIL)
    assert "pull request #12" in editor.get(page).text


def test_the_address_of_a_button_says_what_it_is(editor):
    page = editor.get("/runs/1/again/")
    assert (page.status_code, page["Allow"], "Nothing was changed" in page.text) == (405, "POST", True)
