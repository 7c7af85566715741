"""A stored capture, read again for what each command printed."""

from scenarios.cluster import Document
from scenarios.readers.rules import Rules
from scenarios.readers.session import Session, read_paste, read_transcript
from scenarios.readers.terminal import shown_paste
from scenarios.readers.transcript import Transcript
from scenarios.runs.models.runs import CaptureText
from scenarios.verification.alignment import align
from scenarios.verification.kinds.health import find_trouble


def session_of(document: Document, capture: CaptureText) -> Session:
    rules = Rules.from_json(capture.layout.get("rules", {})).with_scenario(document)
    if "outputs" in capture.layout:
        return read_transcript(Transcript.from_layout(capture.text, capture.layout), None, rules)
    return read_paste(shown_paste(capture.text), "", document, rules)


def printed_by_steps(document: Document, capture: CaptureText) -> tuple[list[list[tuple[int, str]]], tuple[str, ...]]:
    """The lines of each step whose output is known to be whole, and the masks that hold for all of them."""
    session = session_of(document, capture)
    alignment = align(document.steps, session.capture)
    trouble = find_trouble(document, session, alignment, {})
    crashed_at = trouble.block.start if trouble else None
    blocks = [block for block in alignment.blocks if block.whole and block.start != crashed_at]
    return [session.capture.printed(block) for block in blocks], session.capture.rules.masks
