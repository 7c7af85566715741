"""A stored capture, read again for what each command printed."""

from itertools import takewhile

from scenarios.cluster import Document
from scenarios.readers.capture.parts import Block, Capture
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


def outputs_of_steps(document: Document, capture: CaptureText) -> tuple[list[Block], Capture]:
    """Return the output of each step up to the first that is not known to be whole, and the capture that holds them."""
    session = session_of(document, capture)
    alignment = align(document, session.capture)
    trouble = find_trouble(document, session, alignment, {})
    crashed_at = trouble.block.start if trouble else None
    return list(takewhile(lambda block: block.whole and block.start != crashed_at, alignment.blocks)), session.capture
