"""Putting the answer of `xceweb bisect` on its bugs."""

from django.db import transaction
from django.db.models import Q

from scenarios.bugs.timeline import log_event
from scenarios.client.findings import KeptFinding
from scenarios.core.actor import Actor
from scenarios.core.addresses import absolute_url
from scenarios.errors import InputError
from scenarios.git.provenance import SHORT_ID, read_commit
from scenarios.proving.findings import Finding
from scenarios.readers.scalars import read_slug
from scenarios.runs.models.bisections import Bisection
from scenarios.runs.verification_state import bugs_where
from scenarios.text import printable, quoted


@transaction.atomic
def keep_finding(finding: Finding, actor: Actor) -> KeptFinding:
    """Keep a bisection's answer on its bugs. The same answer again adds nothing."""
    if not finding.bugs:
        raise InputError("name the bugs that the answer is for")
    slug, commit = read_slug(finding.scenario), read_commit(finding.commit)
    subject = printable(finding.subject)[:200]
    facts = {"subject": subject, "good": read_commit(finding.good), "bad": read_commit(finding.bad)}

    unknown = {name.casefold(): name for name in finding.bugs}
    urls = {}
    for bug in bugs_where(Q(key__in=list(unknown))):
        _, is_new = Bisection.objects.get_or_create(
            bug=bug, scenario=slug, commit=commit, defaults=facts | {"author": actor.name}
        )
        if is_new:
            log_event(bug, actor, "found the first bad commit", new=f"{commit[:SHORT_ID]} {subject[:120]}")
        urls[bug.public_id] = absolute_url(bug.get_absolute_url())
        del unknown[bug.key]
    return KeptFinding(
        urls, [f"The answer was not kept on {quoted(name)}: there is no such bug." for name in unknown.values()]
    )
