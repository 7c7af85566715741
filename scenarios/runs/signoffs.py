"""Signing a bug off as verified or failed."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q
from PIL import Image

from scenarios.bugs.attachments.models import BugAttachment
from scenarios.bugs.models import Bug
from scenarios.bugs.timeline import log_event
from scenarios.core.actor import Actor
from scenarios.core.branches import MAIN, can_count_on
from scenarios.errors import InputError, RefusedError, StaleError
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.builds import build_named
from scenarios.runs.models.runs import Decision, Run, SignOff
from scenarios.runs.signoff_reasons import objection_to
from scenarios.runs.verification_state import bugs_where, fingerprints, refresh_bugs
from scenarios.text import MEGABYTE, check_size, printable

# No coded pixels hold this marker. Decoding a JPEG to see that it is whole can take 700 times its size in memory.
_JPEG_END = b"\xff\xd9"
MAX_SCREENSHOTS = 6
MAX_SCREENSHOT_BYTES = 10 * MEGABYTE
_MAX_PIXELS = 50_000_000


class Statement(NamedTuple):
    """What a person says of a bug. `reason` is for passing a run that did not pass, or proves nothing."""

    verdict: Decision
    note: str = ""
    reason: str = ""
    screenshots: Sequence[tuple[str, bytes]] = ()


def _screenshot(name: str, data: bytes) -> BugAttachment:
    """Check a screenshot, and make its attachment. The content decides the type, never the name."""
    check_size(len(data), name, MAX_SCREENSHOT_BYTES)
    stream = io.BytesIO(data)
    try:
        with Image.open(stream, formats=["PNG", "JPEG"]) as image:
            if image.width * image.height > _MAX_PIXELS:
                raise InputError(f"it has more pixels than the limit of {_MAX_PIXELS:,}", source=name)
            if image.format == "PNG":
                image.verify()
            elif data.find(_JPEG_END, stream.tell()) < 0:  # Opening has read the headers, with any thumbnail.
                raise ValueError("it is cut short")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        raise InputError("a screenshot must be a whole PNG or JPEG image", source=name) from None
    content_type = "image/png" if image.format == "PNG" else "image/jpeg"
    return BugAttachment(name=printable(name)[:200], content_type=content_type, data=data)


def current_signoffs(scenario: Scenario) -> list[SignOff]:
    """List each bug's newest sign-off among those that a change of the scenario could turn stale."""
    signoffs = scenario.signoffs.filter(stale=False).select_related("bug", "build").order_by("pk")
    return list({signoff.bug_id: signoff for signoff in signoffs}.values())


def sign_off_run(bug: Bug, run: Run, statement: Statement, actor: Actor) -> SignOff:
    outcome = run.outcomes.filter(bug=bug).first()
    if outcome is None:
        raise InputError(f"this run says nothing of {bug.public_id}")
    if run.withdrawn:
        raise RefusedError("this run has been withdrawn, so it is no evidence")
    if run.expect_fail:
        raise RefusedError("this run shows the bug before its fix, so there is nothing to sign off")
    objection = objection_to(run, outcome) if statement.verdict == Decision.VERIFIED else None
    if objection and not statement.reason.strip():
        raise InputError(f"{objection}, so verifying {bug.public_id} needs a reason")
    if not objection:
        statement = statement._replace(reason="")
    return _append(bug, run.build.name, statement, actor, run.scenario, run, outcome.fingerprint)


def sign_off_visually(
    bug: Bug, build: str, statement: Statement, actor: Actor, scenario: Scenario | None, *, old_build: bool = False
) -> SignOff:
    """Sign a bug off with no capture. Given the scenario that was compared with, it turns stale like any other."""
    if old_build and statement.verdict != Decision.FAILED:
        raise InputError("an old build is one that has the bug, so it cannot be signed off as verified")
    return _append(bug, build, statement._replace(reason=""), actor, scenario, old_build=old_build)


@transaction.atomic
def _append(
    bug: Bug,
    build_name: str,
    statement: Statement,
    actor: Actor,
    scenario: Scenario | None,
    run: Run | None = None,
    judged_by: str = "",
    old_build: bool = False,
) -> SignOff:
    actor.require_person("sign off")
    if len(statement.screenshots) > MAX_SCREENSHOTS:
        raise InputError(f"a sign-off takes up to {MAX_SCREENSHOTS} screenshots")
    screenshots = [_screenshot(*each) for each in statement.screenshots]
    build = build_named(build_name)
    (bug,) = bugs_where(Q(pk=bug.pk))
    current = ""
    if scenario:
        scenario.refresh_from_db()
        current = fingerprints(scenario.current_version(), [bug])[bug.pk]
    # Another branch has scenario files of its own, which the main line gets when it is merged.
    is_from_a_branch = run and run.suite and not can_count_on(MAIN, run.suite.branch, run.suite.pr, run.suite.is_trial)
    if run and current != judged_by and not is_from_a_branch:
        raise StaleError("what the scenario expects has changed since this run; judge it again first")
    fingerprint = judged_by or current
    fields: dict[str, object] = {
        "scenario": scenario,
        "run": run,
        "build": build,
        "old_build": old_build,
        "verdict": statement.verdict,
        "fingerprint": fingerprint,
        "stale": fingerprint != current,
        "note": statement.note.strip(),
        "reason": statement.reason.strip(),
        "author": actor.name,
    }
    last = bug.signoffs.order_by("pk").last()
    if last and not screenshots and all(getattr(last, name) == value for name, value in fields.items()):
        return last  # The form was sent twice.
    signoff = bug.signoffs.create(**fields)
    for screenshot in screenshots:
        screenshot.signoff = signoff
        screenshot.save()
    told = f"{statement.verdict} on {build.name}"
    if run is None:
        told += " (visual)"
    log_event(bug, actor, "signed off", new=told)
    before = bug.verification
    refresh_bugs([bug], None)
    # The line above tells of any other change of verification. This one is news to those who watch the bug.
    if bug.verification == Bug.Verification.REGRESSED and before != bug.verification:
        log_event(bug, actor, "changed", field="verification", old=before, new=bug.verification)
    return signoff
