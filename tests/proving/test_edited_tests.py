"""What was shown of a unit test holds only for the source that it was shown of."""

import pytest

from scenarios.bugs.editing import get_bug
from scenarios.core.accounts import create_token
from scenarios.git.provenance import Provenance
from scenarios.proving import observations
from scenarios.proving.sources import Sources
from scenarios.runner.project import find_project
from tests.proving.test_histories import Meson, Pytest
from tests.support.git import Repository
from tests.support.history import facts_in
from tests.support.unit_tests import evidence, guarded, junit, send_tests

SHARP, GUTTED, REWRITTEN = ("kill", 1), ("steady", 0), ("kill", "2 - 1")


class History:
    """A repository in which bug-7 is guarded by test_kill, and `kill` is wrong while it returns 0."""

    def __init__(self, checkout, toolchain):
        self.tools = toolchain(checkout)
        self.repository = Repository.create(checkout.folder)
        self.tests = {}
        checkout.write("xceweb.toml", toolchain.settings)
        checkout.write(".gitignore", "build\nreport.xml\n__pycache__\n")
        checkout.write("bugs/bug-7.md", "---\nid: bug-7\nstatus: fixed\ntests: [test_kill]\n---\n# Slots leak\n")
        guarded("test_kill")
        self.commit("Start", kill=0, test_steady=GUTTED)

    def commit(self, message, kill=1, **tests):
        self.tests |= tests
        self.tools.code({"steady": 0, "kill": kill})
        self.tools.tests(self.tests)
        return self.repository.commit(message)


@pytest.fixture(autouse=True)
def quick_and_fresh(monkeypatch):
    monkeypatch.setattr(observations, "TEST_PLAYS", 1)
    # Python would take a file of the same size and second for the one that it has compiled.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.mark.slow
@pytest.mark.parametrize("is_remote", [False, True])
def test_a_failure_counts_on_the_commit_whose_record_makes_it_a_guard(
    checkout, is_remote, live_server, account, monkeypatch
):
    monkeypatch.setenv("XCEWEB_TOKEN", create_token(account("editor"), "tests"))
    where = ("--server", live_server.url) if is_remote else ("--store",)
    history = History(checkout, Pytest)
    for status, kill, expected in [("open", 0, "failing"), ("fixed", 1, "proven")]:
        checkout.write("bugs/bug-8.md", f"---\nid: bug-8\nstatus: {status}\ntests: [test_drain]\n---\n# Drain\n")
        history.commit(f"Now {status}", kill=kill, test_drain=SHARP, test_kill=GUTTED)
        ran = checkout.xceweb("ci", *where)
        assert evidence("bug-8") == expected, ran.out + ran.err


@pytest.mark.slow
@pytest.mark.parametrize(("toolchain", "is_remote"), [(Meson, False), (Pytest, True)])
def test_a_proof_lasts_until_its_test_is_edited(checkout, toolchain, is_remote, live_server, account, monkeypatch):
    monkeypatch.setenv("XCEWEB_TOKEN", create_token(account("editor"), "tests"))
    where = ("--server", live_server.url) if is_remote else ("--store",)
    history = History(checkout, toolchain)

    def evidence_after(message, **tests):
        history.commit(message, **tests)
        ran = checkout.xceweb("ci", *where)
        assert ran.code == 0, ran.out + ran.err
        return evidence()

    def proved():
        return checkout.xceweb("prove", *where).out.strip()

    history.commit("Fix bug-7", test_kill=SHARP)
    assert proved().startswith("proven bug-7")
    assert evidence_after("Add a neighbour", test_kill_twice=SHARP) == "proven"
    assert proved() == "Of 1 bug: 1 with a proof already"

    assert evidence_after("Gut it", test_kill=GUTTED) == "passing"
    assert proved().startswith("missed bug-7")
    assert evidence() == "passing"

    assert evidence_after("Write it again", test_kill=REWRITTEN) == "passing"
    assert proved().startswith("proven bug-7")
    assert evidence() == "proven"


@pytest.mark.django_db
def test_only_the_newest_main_line_commit_says_what_a_test_is(checkout, client):
    history = History(checkout, Pytest)
    fix = history.commit("Fix bug-7", test_kill=SHARP)
    checkout.write("report.xml", '<testsuite><testcase name="test_kill"/></testsuite>')

    def evidence_with(commit, *options):
        ran = checkout.xceweb("import_tests", "report.xml", "--commit", commit, *options)
        assert ran.code == 0, ran.err
        return evidence()

    evidence_with(fix, "--branch", "main")
    checkout.xceweb("prove", "--store")
    gutted = history.commit("Gut it", test_kill=GUTTED)
    assert evidence_with(gutted, "--branch", "topic") == "proven"
    assert evidence_with(gutted, "--branch", "main") == "passing"
    assert evidence_with(fix, "--branch", "main") == "passing"
    assert "Its guard has changed since the last proof" in client.get(get_bug("bug-7").get_absolute_url()).text

    history.repository.git("switch", "--detach", fix)
    assert checkout.xceweb("prove", "bug-7", "--store").out.startswith("proven bug-7")
    assert evidence() == "passing"


@pytest.mark.django_db
@pytest.mark.parametrize(("mend", "expected"), [({"kill": 1}, "proven"), ({"kill": 0, "test_kill": GUTTED}, "passing")])
def test_an_earlier_failure_proves_only_the_test_that_failed(checkout, mend, expected):
    history = History(checkout, Pytest)
    history.commit("Add the test", kill=0, test_kill=SHARP)
    checkout.xceweb("ci", "--store")
    assert evidence() == "failing"
    history.commit("Make it pass", **mend)
    checkout.xceweb("ci", "--store")
    assert evidence() == expected


@pytest.mark.django_db
@pytest.mark.parametrize("has_had_ci", [False, True])
def test_results_without_a_checkout_suspend_a_proof_until_one_vouches_for_the_test(checkout, client, has_had_ci):
    history = History(checkout, Pytest)
    checkout.write("report.xml", junit({"test_kill": "passed"}))

    def evidence_after_upload(commit):
        facts = facts_in(history.repository, commit)
        send_tests(Provenance(commit=commit, branch="main", commits=facts), is_upload=True, test_kill="passed")
        return evidence()

    fix = history.commit("Fix bug-7", test_kill=SHARP)
    if has_had_ci:
        checkout.xceweb("import_tests", "report.xml", "--commit", fix)
    checkout.xceweb("prove", "--store")
    assert evidence_after_upload(fix) == "proven"

    later = history.commit("Other work")
    assert evidence_after_upload(later) == "passing"
    assert "came without their tests' source" in client.get(get_bug("bug-7").get_absolute_url()).text
    checkout.xceweb("import_tests", "report.xml", "--commit", later)
    assert evidence() == "proven"

    assert evidence_after_upload(history.commit("Write it again", test_kill=REWRITTEN)) == "passing"
    assert checkout.xceweb("prove", "--store").out.startswith("proven bug-7")
    assert evidence() == "proven"


C = """#include <cmocka.h>
#define SLOTS 4
static const int sizes[] = {1, 2};
static void check(int left) { assert_int_equal(left, SLOTS); }

static void
kill_frees(void **state)
{
    puts("}"); /* } */
    if (sizes[0]) {
        start('}');
    }
    check(kill(7));
}
static void test_other(void **state) { other(8); }
TEST(Queue, Sorts) { EXPECT_EQ(sort(), 9); }
int main(void) { const struct CMUnitTest all[] = {cmocka_unit_test(kill_frees)}; }
"""
PYTHON = """SLOTS = 4

@pytest.fixture
def queue():
    return Queue(SLOTS)

class TestQueue:
    @pytest.mark.parametrize("size", [1, 2])
    def test_kill(self, queue, size):
        assert queue.kill(7)

    def test_other(self):
        assert other(8)
"""


@pytest.mark.parametrize(
    ("name", "old", "new", "is_changed"),
    [
        ("kill_frees", "kill(7)", "4", True),
        ("kill_frees", "assert_int_equal", "ignore", True),
        ("kill_frees", "SLOTS 4", "SLOTS 5", True),
        ("kill_frees", "{1, 2}", "{0}", True),
        ("kill_frees", "other(8)", "other(0)", False),
        ("test_queue:kill_frees", "(kill_frees)", "(kill_frees), cmocka_unit_test(test_other)", False),
        ("kill_frees", "\n", "\r\n", False),
        ("Queue.Sorts", "sort(), 9", "9, 9", True),
        ("Queue.Sorts", "other(8)", "other(0)", False),
        ("test_queue", "other(8)", "other(0)", True),
        ("test_queue", "SLOTS = 4", "SLOTS = 5", False),
        ("tests/test_jobs.py::TestQueue::test_kill[2]", "queue.kill(7)", "True", True),
        ("test_kill", "[1, 2]", "[1]", True),
        ("test_kill", "SLOTS = 4", "SLOTS = 5", True),
        ("test_kill", "other(8)", "other(0)", False),
        ("test_kill", "\n", "\r\n", False),
        ("test_jobs.py::test_other", "{ other(8)", "{ other(0)", False),
        ("smoke", "other(8)", "other(0)", True),
    ],
)
def test_a_digest_covers_the_test_and_what_it_uses(checkout, name, old, new, is_changed):
    repository = Repository.create(checkout.folder)
    checkout.write("xceweb.toml", Meson.settings)
    checkout.write("meson.build", "test('smoke', queue)")
    digests = []
    for edit in (("", ""), (old, new)):
        checkout.write("tests/test_queue.c", C.replace(*edit))
        checkout.write("tests/test_jobs.py", PYTHON.replace(*edit))
        digests.append(Sources(checkout.folder, find_project()).digests(repository.commit("Edit"), [name])[name])
    assert (digests[0] != digests[1]) == is_changed


FILES = {
    "test_queue.c": """#include "helpers.h"
        static int set_up(void **state) { return start(1); }
        static void test_kill(void **state) { CHECK(load("cluster.txt"), limit); }
        static void test_other(void **state) { unrelated(); }""",
    "helpers.h": "#define CHECK(one, other) compare(one, other)\nvoid unrelated(void);",
    "helpers.c": """static int slack = 2;
        void compare(int one, int other) { assert(one <= other + slack); }
        void unrelated(void) { wait(3); }""",
    "test_net.c": "static int limit = 4;\nstatic void test_net(void **state) { }",
    "data/cluster.txt": "workers=5",
    "data/other.txt": "workers=6",
    "test_jobs.py": "from tests.checks import is_empty as is_done\n"
    "def test_drain(queue, clock):\n    assert is_done(queue)",
    "checks.py": "def is_empty(queue):\n    return len(queue) < 7\ndef is_full(queue):\n    return len(queue) > 8",
    "clocks.py": "def clock():\n    return Clock(13)",
    "conftest.py": "pytest_plugins = ['tests.clocks']\n"
    "def queue():\n    return Queue(9)\n@fixture(autouse=True)\ndef strict():\n    warn(10)",
    "test_more.py": "def queue():\n    return Queue(11)",
    "smoke.sh": ". tests/lib.sh",
    "lib.sh": "expect 12",
}
LEADS_TO = {
    "test_kill": {"start(1)", "compare(one", "slack = 2", "one <= other", "workers=5"},
    "test_queue": {"start(1)", "compare(one", "slack = 2", "one <= other", "workers=5", "wait(3)"},
    "test_drain": {"< 7", "Queue(9)", "warn(10)", "Clock(13)"},
    "smoke": {"expect 12"},
}


def test_a_digest_covers_what_the_test_uses_from_other_files_and_nothing_else(checkout):
    repository = Repository.create(checkout.folder)
    checkout.write("xceweb.toml", Meson.settings)
    sources = Sources(checkout.folder, find_project())

    def digests(old):
        for name, text in FILES.items():
            checkout.write(
                f"tests/{name}", text.replace(old, f"{old[:-1]}0{old[-1]}" if old.endswith(")") else f"{old}0")
            )
        return sources.digests(repository.commit("Edit"), LEADS_TO)

    before = digests("nothing")
    edits = {"limit = 4", "workers=6", "> 8", "Queue(11)"}.union(*LEADS_TO.values())
    after = {edit: digests(edit) for edit in edits}
    assert {name: {edit for edit in edits if after[edit][name] != before[name]} for name in LEADS_TO} == LEADS_TO
