"""Playing a scenario as often as it takes to tell a steady result from an intermittent one."""

from dataclasses import replace

from scenarios.cluster import Document
from scenarios.readers.transcript import EndingKind, Plays, Transcript
from scenarios.runner.stage import Stage
from scenarios.verification.judge import judge_play
from scenarios.verification.kinds.health import KnownCrashes
from scenarios.verification.plays import with_plays
from scenarios.verification.results import Result, Verdict

RETRIES = 2
_GIVEN_UP = (EndingKind.TIMED_OUT, EndingKind.NOT_READY, EndingKind.FLOODED)


def play_and_judge(
    stage: Stage, document: Document, crashes: KnownCrashes, repeat: int = 1, *, retry: bool = True
) -> tuple[Transcript, Result]:
    """Play a scenario `repeat` times, or as often as it asks itself, and return the first of its worst plays.

    With `retry`, a single play that fails is followed by two more, unless a program hung or flooded.
    """

    transcript = stage.play(document)
    result = judge_play(document, transcript, stage.launch.rules, crashes)
    total = max(repeat, document.repeat)
    retries = retry and total == 1 and result.verdict is Verdict.FAILED and not _was_given_up(transcript)
    if retries:
        total += RETRIES
    failed = int(result.verdict is not Verdict.PASSED)
    for _ in range(total - 1):
        other_transcript, other = stage.play(document), result
        if other_transcript != transcript:  # Most are the same, and judging many differences takes long.
            other = judge_play(document, other_transcript, stage.launch.rules, crashes)
        failed += other.verdict is not Verdict.PASSED
        if _badness(other) > _badness(result):
            transcript, result = other_transcript, other
    plays = Plays(total, failed, retries)
    return replace(transcript, plays=plays), with_plays(result, document, plays)


def _badness(result: Result) -> tuple[bool, bool, bool]:
    """Return the key by which the worst play sorts last.

    Of plays that pass, one that shows a known open failure says the most.
    """
    return result.verdict is Verdict.FAILED, result.verdict is not Verdict.PASSED, bool(result.known_open)


def _was_given_up(transcript: Transcript) -> bool:
    endings = [each.ending for each in transcript.exchanges]
    endings += [transcript.ending, *(end.ending for end in transcript.others)]
    return any(ending and ending.kind in _GIVEN_UP for ending in endings)
