import io
import signal
from textwrap import dedent

import pytest
from PIL import Image, ImageFile

from scenarios.cluster import Check
from scenarios.errors import InputError, RefusedError, StaleError
from scenarios.library.saving import save_scenario
from scenarios.runs.models.runs import SignOff
from scenarios.runs.pastes import judge_again
from tests.support.captures import GOOD, UNSCALED, by_format, image, judged, scenario, sign, verification


@pytest.mark.parametrize("text", [UNSCALED, ""])
def test_passing_a_run_that_did_not_pass_needs_a_reason(bundled, text):
    run = judged(text, "b1")
    with pytest.raises(InputError, match="needs a reason"):
        sign(run, reason="  ")
    assert sign(run, reason="The capture is of another host.").reason == "The capture is of another host."
    assert verification() == "verified"


def test_a_sign_off_keeps_the_very_text_and_cannot_be_changed(bundled):
    text = "\x1b[1m" + GOOD.replace("\n", "\r\n")
    signoff = sign(judged(text, "b1"))
    assert SignOff.objects.get().run.capture.text == text
    for change in (signoff.save, signoff.delete):
        with pytest.raises(RefusedError):
            change()


def test_a_form_that_is_sent_twice_signs_once(bundled):
    run = judged(GOOD, "b1")
    assert sign(run, note="Fine.") == sign(run, note="Fine.")


def test_a_run_of_an_old_build_or_an_outdated_one_cannot_be_signed_off(bundled, actor):
    with pytest.raises(RefusedError, match="before its fix"):
        sign(judged(UNSCALED, "old", expect_fail=True), "failed")
    save_scenario(scenario(by_format(), bugs=["bug-1800"]), actor)
    run = judged(GOOD, "b1", "sample")
    save_scenario(scenario(Check("info worker pc13v"), bugs=["bug-1800"]), actor)
    with pytest.raises(StaleError, match="judge it again"):
        sign(run)
    assert sign(judge_again(run, actor)).run.version.number == 2


@pytest.mark.parametrize("data", [b"<svg onload='x()'/>", image("GIF"), image()[:-30], image("JPEG")[:-300], b""])
def test_a_screenshot_that_is_no_png_or_jpeg_refuses_the_whole_sign_off(bundled, data):
    with pytest.raises(InputError, match=r"shot\.png: a screenshot must be a whole PNG or JPEG"):
        sign(judged(GOOD, "b1"), screenshots=[("good.png", image()), ("shot.png", data)])
    assert not SignOff.objects.exists()


def test_a_progressive_jpeg_is_checked_without_being_decoded(bundled, monkeypatch):
    stream = io.BytesIO()
    Image.effect_noise((200, 200), 50).save(stream, "JPEG", progressive=True, comment=b"\xff\xd9")
    whole, run = stream.getvalue(), judged(GOOD, "b1")
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda image: pytest.fail("it was decoded"))
    with pytest.raises(InputError, match="a whole PNG or JPEG"):
        sign(run, screenshots=[("cut.jpg", whole[:-500])])
    assert sign(run, screenshots=[("whole.jpg", whole + b"a camera's trailer")]).screenshots.count() == 1


def test_kill_9_in_the_middle_of_a_sign_off_leaves_none_of_it(site):
    site.install()
    site.ok("verify", "bug-1800", "-", "--build", "b1", input=GOOD)
    script = dedent(f"""
        import os, signal
        from scenarios.runs.models.runs import Run
        from scenarios.runs import events, signoffs
        from scenarios.core.actor import Actor, Via
        from scenarios.bugs.editing import get_bug
        if KILL:  # The last step, when everything else is written.
            events.bugs_refreshed.connect(lambda bugs, os=os, signal=signal: os.kill(os.getpid(), signal.SIGKILL))
        statement = signoffs.Statement("verified", screenshots=[("a.png", {image()!r})])
        signoffs.sign_off_run(get_bug("bug-1800"), Run.objects.get(), statement, Actor("editor", Via.PAGE))
    """)
    state = dedent("""
        from scenarios.bugs import models as bugs
        from scenarios.bugs.attachments.models import BugAttachment
        from scenarios.runs.models import runs
        print(runs.SignOff.objects.count(), BugAttachment.objects.count(), end=" ")
        print(bugs.BugEvent.objects.filter(kind="signed off").count(), end=" ")
        print(bugs.Bug.objects.get(key="bug-1800").verification)
    """)
    assert (
        site.run("shell", "--no-imports", "--command", script.replace("KILL:", "True:")).returncode == -signal.SIGKILL
    )
    assert site.python(state) == "0 0 0 unverified\n"
    site.python(script.replace("KILL:", "False:"))
    assert site.python(state) == "1 1 1 verified\n"
