"""Proving: uv run python -m tests.benchmarks.proving [fixes] [prove] [alone] [report]

`alone` only checks out, builds and tests the states that `prove` does, as often.
"""

import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from scenarios.errors import InputError
from scenarios.proving.bugs import read_bugs
from scenarios.proving.fixes import find_fixes
from scenarios.proving.observations import TEST_PLAYS
from scenarios.readers.unit_reports import Report, read_reports
from scenarios.runner.project import read_project
from scenarios.runner.suite import read_entries
from tests.support.git import Repository

COMMITS, FOUND_BUGS, PROVEN_BUGS = 50_000, 2000, 50
MAKE, TEST = "meson setup build && ninja -C build", "meson test -C build --no-rebuild"
SETTINGS = f"""make = "{MAKE}"
scenarios = "scenarios"
bugs = "bugs"
[tests]
command = "{TEST}"
results = "build/meson-logs/testlog.json"
files = ["tests/**"]
"""


def write_history(folder, commits):
    """Each commit is a message and the files that it writes."""
    repository, stream = Repository.create(folder), []
    for number, (message, files) in enumerate(commits):
        stream.append(f"commit refs/heads/main\ncommitter Ada <ada@example.org> {1_600_000_000 + number} +0000\n")
        stream.append(f"data {len(message)}\n{message}\n")
        stream += [f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()]
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input="".join(stream).encode(), check=True)
    repository.git("reset", "--hard")
    return repository


def record(number, more=""):
    return f"---\nid: bug-{number}\nstatus: fixed\n{more}---\n# bug-{number}: It is wrong\n"


def long_history():
    """A quarter of the bugs each are found by their id, their issue, their scenario and their unit test."""
    yield "Start", {"xceweb.toml": SETTINGS}
    for number in range(1, COMMITS):
        message, files = (
            f"Change {number}\n\nSee bug-{number % 99}.",
            {f"src/{number % 20}/{number % 400}.c": f"{number}"},
        )
        bug, rest = divmod(number + 1, COMMITS // FOUND_BUGS)
        if not rest:
            message = [f"Fix bug-{bug}", f"Mend it\n\nCloses #{bug}", message, message][bug % 4]
            if bug % 4 == 2:
                files[f"scenarios/s{bug}.yaml"] = f"format: 2\nslug: s{bug}\nbugs: [bug-{bug}]\nsteps: [{{run: a}}]\n"
            else:
                files[f"tests/t{bug}.c"] = f"void test_{bug}(void) {{}}\n"
            files[f"bugs/bug-{bug}.md"] = record(
                bug, f"gitea_issue: {bug}\n" + (bug % 4 != 2) * f"tests: [test_{bug}]\n"
            )
        yield message, files


def fixes(folder):
    write_history(folder, long_history())
    started = time.perf_counter()
    project = read_project(folder / "xceweb.toml")
    bugs = list(read_bugs(project, read_entries(project.scenarios)).values())
    found = find_fixes(folder, project, bugs)
    seconds = time.perf_counter() - started
    assert len({own[0].commit for own in found.values()}) == FOUND_BUGS
    print(f"The fixes of {FOUND_BUGS:,} bugs among {COMMITS:,} commits: {seconds:.1f} s")


def short_history():
    """Each fix comes with its cmocka test."""

    def state(fixed):
        tests = [f"#include <{name}.h>" for name in ("stdarg", "stddef", "setjmp", "stdint", "cmocka")]
        tests += ["extern int fixed;"]
        tests += [f"void test_{each}(void **state) {{ assert_true(fixed >= {each}); }}" for each in range(fixed + 1)]
        listed = ", ".join(f"cmocka_unit_test(test_{each})" for each in range(fixed + 1))
        tests += [
            f"struct CMUnitTest all[] = {{{listed}}};",
            "int main(void) { return cmocka_run_group_tests(all, 0, 0); }",
        ]
        return {"lib.c": f"int fixed = {fixed};\n", "tests/all.c": "\n".join(tests)}

    build = "project('p', 'c')\ntest('all', executable('tests_all', 'tests/all.c', 'lib.c', link_args: '-lcmocka'))\n"
    yield "Start", {"xceweb.toml": SETTINGS, "meson.build": build, "scenarios/.keep": ""} | state(0)
    for bug in range(1, PROVEN_BUGS + 1):
        yield f"Fix bug-{bug}", state(bug) | {f"bugs/bug-{bug}.md": record(bug, f"tests: [test_{bug}]\n")}


def timed(command, folder):
    started = time.perf_counter()
    subprocess.run(command, shell=True, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def prove(folder):
    write_history(folder, short_history())
    seconds = timed(f"{shlex.quote(sys.executable)} -m xceweb prove", folder)
    print(f"Proving {PROVEN_BUGS} bugs: {seconds:.1f} s")


def alone(folder):
    commits = write_history(folder, short_history()).git("rev-list", f"-{PROVEN_BUGS}", "HEAD").split()
    work = f"rm -rf build && {MAKE} && for play in $(seq {TEST_PLAYS}); do {TEST} || true; done"
    checkouts = [
        f"git checkout -f {state} && git checkout {fix} tests" for fix in commits for state in (fix, f"{fix}~")
    ]
    seconds = sum(timed(f"{checkout} && {work}", folder) for checkout in checkouts)
    print(f"Their builds and tests alone: {seconds:.1f} s")


def report(folder):
    attributes = [f'a{number}=""' for number in range(4_000_000)]
    in_one = f"<testsuite {' '.join(attributes)}/>"
    groups = (" ".join(attributes[start : start + 100]) for start in range(0, len(attributes), 100))
    spread = "<testsuite>" + "".join(f"<property {group}/>" for group in groups) + "</testsuite>"
    for name, text in (("one element", in_one), ("40,000 elements", spread)):
        started = time.process_time()
        with suppress(InputError):
            read_reports([Report("report.xml", text.encode())])
            raise AssertionError("it was not refused")
        seconds = time.process_time() - started
        print(f"Refusing {len(text) / 1e6:.0f} MB with 4 million attributes in {name}: {seconds:.1f} s")


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (fixes, prove, alone, report)}
    for chosen in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as place:
            benchmarks[chosen](Path(place).resolve())
