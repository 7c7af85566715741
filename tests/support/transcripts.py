"""Transcripts of several programs, as the runner would make them."""

from scenarios.readers.transcript import (
    CLEAN_EXIT,
    Aside,
    Channel,
    Ending,
    EndingKind,
    Exchange,
    ProgramEnd,
    Transcript,
)

PROMPT = "(sim) "


def exited(code):
    return Ending(EndingKind.EXITED, str(code))


def signalled(name):
    return Ending(EndingKind.SIGNALLED, name)


def log(*lines):
    return Aside(Channel.LOG, "controller", lines)


def typed(command, *lines, asides=()):
    return Exchange(command, lines, PROMPT, asides=tuple(asides))


def command(arguments, *lines, stderr=(), ending=CLEAN_EXIT, asides=()):
    """A step of the program `cli`."""
    errors = [Aside(Channel.STDERR, "", tuple(stderr))] if stderr else []
    return Exchange(arguments, lines, program="cli", ending=ending, asides=(*errors, *asides))


def controller(ending=CLEAN_EXIT, was_asked=True):
    return ProgramEnd("controller", ending, was_asked, is_service=True)


def played(*exchanges, last_words=(), ending=CLEAN_EXIT, **fields):
    """A whole play, read back from the form in which it is stored."""
    fields = {"farewell": Exchange("quit", tuple(last_words))} | fields
    transcript = Transcript(Exchange("", (), PROMPT), exchanges, ending=ending, **fields)
    return Transcript.from_layout(transcript.text, transcript.layout)
