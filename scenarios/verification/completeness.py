"""Whether a capture shows all that a pass needs: every step, the prompt after the last, and how programs ended."""

from scenarios.cluster import Document
from scenarios.readers.capture.ending import ECHO_EXIT, ECHO_EXIT_IN_FISH
from scenarios.readers.capture.parts import LEAVING, same_command
from scenarios.readers.masks import any_matches
from scenarios.readers.session import Session, commands_of
from scenarios.text import quoted
from scenarios.verification.alignment import RUN_AGAIN, Alignment
from scenarios.verification.scorecard import CUT_SHORT, clip

END_NOT_SEEN = "the program's end was not seen"
NEEDS_EXIT_LINE = (
    f"{END_NOT_SEEN}; after quit, type {ECHO_EXIT} (in fish, {ECHO_EXIT_IN_FISH}) and copy the prompt after it too"
)
NEEDS_COMMANDS = "the capture does not show which commands were typed; type them at a terminal, or use `xceweb run`"


def beyond_a_paste(document: Document) -> str:
    """Say why no paste can be judged by the scenario. The answer is empty if one can."""
    needs = {
        "what its services do": document.services,
        "which of its programs each step went to": document.program or any(step.program for step in document.steps),
        "a command's input, standard error or exit code": any(step.command_keys for step in document.steps),
        "a secret being typed": any(step.secret_variables for step in document.steps),
    }
    first = next((what for what, is_needed in needs.items() if is_needed), None)
    return f"a paste cannot show {first}; use `xceweb run {document.slug}`" if first else ""


def failed_loading(session: Session) -> str:
    """Say that the program refused a line of `load_cluster`, if it did."""
    for exchange in session.transcript.loading if session.transcript else ():
        for line in exchange.lines:
            if any_matches(session.capture.rules.errors, line) and not session.capture.rules.ignores(line):
                refusal = f"{quoted(exchange.command)} printed {quoted(line.strip())}"
                return f"its cluster was not loaded: {refusal}; correct what `load_cluster` prints"
    return ""


def tool_gave_up(session: Session) -> str:
    """Quote the checking tool that could not do its work, if there is one."""
    report = session.reports.tool_failure
    if report is None:
        return ""
    return f'the checking tool gave up, saying "{clip(report.message)}"; remove that cause, and run it again'


def missing_evidence(document: Document, session: Session, alignment: Alignment) -> str:
    """Say what a capture lacks and how to supply it. The answer is empty if it is complete."""
    if reason := tool_gave_up(session) or failed_loading(session) or alignment.gap:
        return reason
    if session.transcript:
        ended = {end.program for end in session.transcript.others}
        unseen = [service for service in document.services if service not in ended]
        return f"the service {unseen[0]} did not run beside the steps; {RUN_AGAIN}" if unseen else ""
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
