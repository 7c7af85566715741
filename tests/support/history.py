"""Runs of one small scenario on the commits of a real repository, without starting a program."""

from scenarios.bugs.editing import get_bug
from scenarios.cluster import Document, Step
from scenarios.core.actor import Actor, Via
from scenarios.git.provenance import CommitFacts, Provenance
from scenarios.readers.rules import USUAL_RULES
from scenarios.readers.transcript import Ending, EndingKind, Exchange, Transcript
from scenarios.runs.models.history import BranchState
from scenarios.runs.models.runs import Decision
from scenarios.runs.running.keeping import keep_suite
from scenarios.runs.signoffs import Statement, sign_off_run
from scenarios.runs.verification_state import regression_of

CI = Actor("ci", Via.API)
LEAK = Document("leak", bugs=("bug-7",), steps=(Step("info slots", "used=0\n"),))
PASS, FAIL = "used=0", "used=2"
CRASHED = Transcript(
    Exchange("", (), "(sim) "), (Exchange("info slots", ()),), None, Ending(EndingKind.SIGNALLED, "SIGSEGV")
)


def transcript(printed):
    typed = Exchange("info slots", (printed,), "(sim) ")
    return Transcript(Exchange("", (), "(sim) "), (typed,), Exchange("", ()), Ending(EndingKind.EXITED, "0"))


def facts_in(repository, commit, depth=None):
    limit = [f"--max-count={depth}"] if depth else []
    lines = repository.git("log", "--format=%H %ct %P", *limit, commit).splitlines()
    return {sha: CommitFacts(tuple(parents), int(time)) for sha, time, *parents in map(str.split, lines)}


def send(provenance, printed, document=LEAK, **options):
    return keep_suite(provenance, [(document, transcript(printed))], USUAL_RULES, CI, **options).runs[0][0]


def send_name(name, printed, **options):
    return send(Provenance(name), printed, **options)


def sign(run, verdict="verified", **said):
    """Sign bug-7 off. The reason is kept only if the scenario was never seen to fail."""
    said.setdefault("reason", "No old build is left.")
    return sign_off_run(get_bug("bug-7"), run, Statement(Decision(verdict), **said), Actor("editor", Via.PAGE))


def verification():
    return get_bug("bug-7").verification


def came_back_on():
    regression = regression_of(get_bug("bug-7"))
    return regression and regression.build and (regression.build.commit or regression.build.name)


def state_on(line, variant=""):
    """The verdict, the commit since which it holds, and the last commit to say otherwise."""
    state = BranchState.objects.filter(line=line, variant=variant).first()
    return state and (state.verdict, state.since.build.commit, state.before and state.before.build.commit)
