"""Whether a paste shows all that a pass needs: every step, the prompt after the last, and how the program ended."""

from scenarios.cluster import Document
from scenarios.readers.capture.ending import ECHO_EXIT, ECHO_EXIT_IN_FISH
from scenarios.readers.capture.parts import LEAVING, same_command
from scenarios.readers.session import Session, commands_of
from scenarios.verification.alignment import Alignment
from scenarios.verification.scorecard import CUT_SHORT

END_NOT_SEEN = "the program's end was not seen"
NEEDS_EXIT_LINE = (
    f"{END_NOT_SEEN}; after quit, type {ECHO_EXIT} (in fish, {ECHO_EXIT_IN_FISH}) and copy the prompt after it too"
)
NEEDS_COMMANDS = "the capture does not show which commands were typed; type them at a terminal, or use `xceweb run`"


def missing_evidence(document: Document, session: Session, alignment: Alignment) -> str:
    """Say what a paste lacks and how to supply it. The answer is empty if it is complete, or is the runner's."""
    if session.transcript:
        return ""
    if alignment.gap:
        return alignment.gap
    if _lacks_the_last_prompt(document, session):
        return CUT_SHORT
    if not _shows_the_commands(document, session) and _needs_the_commands(document, session):
        return NEEDS_COMMANDS
    if (document.is_crash_test or document.exit_code) and not session.has_exit_line:
        return NEEDS_EXIT_LINE
    return ""


def _shows_the_commands(document: Document, session: Session) -> bool:
    if session.is_piped:
        return False
    return not any(step.run for step in document.steps) or any(block.command for block in session.capture.blocks)


def _needs_the_commands(document: Document, session: Session) -> bool:
    """Say whether something is to be proved by silence, which the prompts of any other commands would show too."""
    if document.is_crash_test or any(step.bug and not step.is_judged for step in document.steps):
        return True
    return not any(session.capture.output(block) for block in session.capture.blocks[1:-1] or session.capture.blocks)


def _lacks_the_last_prompt(document: Document, session: Session) -> bool:
    commands, last = commands_of(document), session.capture.blocks[-1]
    if not commands or last.whole or last.command in LEAVING:
        return False
    has_no_prompt = len(session.capture.blocks) == 1
    is_asked_for = bool(last.command) and last.command in map(same_command, commands)
    return has_no_prompt or is_asked_for or bool(last.view or last.readings or last.entries)
