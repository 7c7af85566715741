"""A branch's build on which several scenarios differ."""

from dataclasses import replace

from scenarios.git.provenance import Provenance
from scenarios.readers.rules import USUAL_RULES
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.transcript import Ending, EndingKind
from scenarios.runs.review.sources import Source, keep_sources
from scenarios.runs.running.keeping import keep_suite
from tests.support.history import CI, transcript

CRASH = "crash"


def file_of(slug, expected="used=0"):
    return f"# Slots\nslug: {slug}\nsteps:\n  - run: info slots  # all\n    expect: |\n      {expected}\n"


def send_files(files, **origin):
    """`files` has each one's text and what its step printed, by path."""
    played = []
    for text, printed in files.values():
        said = transcript(printed)
        if printed == CRASH:
            said = replace(said, ending=Ending(EndingKind.SIGNALLED, "SIGSEGV"))
        played.append((read_scenario(text.removeprefix("\ufeff")), said))
    kept = keep_suite(Provenance(**{"commit": "a" * 40, "branch": "topic"} | origin), played, USUAL_RULES, CI)
    keep_sources((run, Source(path, files[path][0])) for (run, _), path in zip(kept.runs, files, strict=True))
    return f"/builds/{kept.build.pk}/review/"
