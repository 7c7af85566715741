"""Suites for any commit, kept without running a program."""

from scenarios.core.actor import Actor, Via
from scenarios.git.provenance import Provenance
from scenarios.readers.rules import Rules
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.transcript import Ending, EndingKind, Exchange, Transcript
from scenarios.runs.running.keeping import Roster, keep_suite

CI = Actor("ci", Via.API)
CRASH = "crash"


def played(slug, printed, expected="ok", title="A scenario"):
    """A scenario whose one step should print `expected`, and a program that printed something, or crashed."""
    document = read_scenario(f"format: 2\nslug: {slug}\ntitle: {title}\nsteps:\n  - run: ask\n    expect: {expected}\n")
    start = Exchange("", (), "> ")
    if printed == CRASH:
        return document, Transcript(start, (Exchange("ask", ()),), None, Ending(EndingKind.SIGNALLED, "SIGSEGV"))
    typed = (Exchange("ask", (printed,), "> "),)
    return document, Transcript(start, typed, Exchange("quit", ()), Ending(EndingKind.EXITED, "0"))


def keep(commit, said, *, roster=None, **origin):
    """`said` has, by slug, what was printed, or the arguments of `played`. They are the whole suite by default."""
    runs = [played(slug, *([each] if isinstance(each, str) else each)) for slug, each in said.items()]
    roster = Roster(list(said)) if roster is None else roster
    return keep_suite(Provenance(commit=commit, **origin), runs, Rules(), CI, roster=roster or None)
