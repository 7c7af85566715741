from scenarios.readers.transcript import Ending, EndingKind, Exchange, Transcript
from tests.support.writes import Write, recipe
from tests.trust.recipes.verification import run


@recipe("POST /api/v1/suites")
def keep_a_suite():
    typed = (Exchange("info job 7", ("job 7: running",), "(sim) "),)
    transcript = Transcript(Exchange("", (), "(sim) "), typed, None, Ending(EndingKind.EXITED, "0"))
    scenario = "format: 2\nslug: typed\nsteps:\n  - {run: info job 7, expect: 'job 7: running'}\n"
    played = {"scenario": scenario, "capture": transcript.text, "layout": transcript.layout}
    body = {"runs": [played], "roster": {"scenarios": ["typed"]}}
    return Write(f"/api/v1/suites?commit={'a' * 40}&branch=main", body)


@recipe("POST /api/v1/runs/{number}/withdrawal")
def withdraw():
    return Write(f"/api/v1/runs/{run().pk}/withdrawal", {"reason": "The wrong binary"})


@recipe("POST /api/v1/bisections")
def keep_a_first_bad_commit():
    commits = {"good": "a" * 40, "commit": "b" * 40, "bad": "c" * 40}
    return Write("/api/v1/bisections", {"scenario": "sample", "bugs": ["bug-1800"], **commits})
