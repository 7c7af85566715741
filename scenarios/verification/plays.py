"""What the number of a scenario's plays adds to the result of the worst one."""

from scenarios.cluster import Document
from scenarios.readers.transcript import Plays
from scenarios.verification.results import Result, Verdict
from scenarios.verification.summary import withhold_pass


def with_plays(result: Result, document: Document, plays: Plays) -> Result:
    """Return the result, changed so that it passes only if every play that the scenario asks for did."""
    result.plays, result.failed_plays = plays.total, plays.failed
    result.is_flaky = plays.retries and 0 < plays.failed < plays.total
    failed = f"failed {plays.failed:,} of {plays.total:,}"
    advice = f"use `xceweb run {document.slug}`"
    # A failure that every retry showed again is an ordinary one.
    counts_failures = plays.failed > 0 and plays.total > 1 and (result.is_flaky or not plays.retries)

    if plays.total < document.repeat:
        withhold_pass(result, f"the capture shows {plays.total:,} of the {document.repeat:,} plays; {advice}")
    elif counts_failures:
        has_passed = result.verdict is Verdict.PASSED
        # The other plays may have failed what this one passes.
        withhold_pass(result, f"it {failed} plays, and only one of them is kept; {advice}")
        if not has_passed:
            result.summary += f"; flaky: {failed}" if result.is_flaky else f"; {failed}"
    elif plays.total > 1 and not plays.failed and not result.known_open:
        result.summary += f"; passed {plays.total:,} of {plays.total:,}"
    return result
