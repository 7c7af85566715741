"""One history in two real toolchains, in which tests arrive with their fixes. The truth is in how it is made."""

import re
import shlex
import subprocess
import sys

import pytest

from scenarios.proving import observations
from tests.support.git import Repository
from tests.support.programs import installed

pytestmark = pytest.mark.slow


class Meson:
    settings = """
        make = "meson setup build && ninja -C build"
        bugs = "bugs"
        [tests]
        command = "meson test -C build --no-rebuild"
        results = "build/meson-logs/testlog.json"
        files = ["tests/**", "**/meson.build"]
        """
    need = "does not build"

    def __init__(self, checkout):
        self.write = checkout.write
        for program in ("meson", "ninja", "cc"):
            installed(program)
        if subprocess.run([installed("pkg-config"), "cmocka"]).returncode:
            pytest.skip("cmocka is not installed")
        self.write(
            "meson.build",
            """
            project('sched', 'c')
            test('test_all', executable('test_all', 'tests/test_all.c', 'lib.c', link_args: '-lcmocka'))
            """,
        )

    def code(self, values):
        self.write("lib.c", "".join(f"int {name}(void) {{ return {value}; }}\n" for name, value in values.items()))

    def tests(self, tests):
        lines = [f"#include <{name}.h>" for name in ("stdarg", "stddef", "setjmp", "stdint", "cmocka")]
        for name, (function, value) in tests.items():
            lines.append(f"int {function}(void); void {name}(void **s) {{ assert_int_equal({function}(), {value}); }}")
        listed = ", ".join(f"cmocka_unit_test({name})" for name in tests)
        lines.append(f"const struct CMUnitTest all[] = {{{listed}}};")
        lines.append("int main(void) { return cmocka_run_group_tests(all, 0, 0); }")
        self.write("tests/test_all.c", "\n".join(lines) + "\n")


class Pytest:
    settings = f"""
        bugs = "bugs"
        [tests]
        command = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)} -m pytest --junitxml=report.xml"
        results = "report.xml"
        files = ["tests/**"]
        """
    need = "uses code that is not there"

    def __init__(self, checkout):
        self.write = checkout.write

    def code(self, values):
        self.write("lib.py", "".join(f"def {name}():\n    return {value}\n" for name, value in values.items()))

    def tests(self, tests):
        cases = [f"def {name}():\n    assert lib.{called}() == {value}\n" for name, (called, value) in tests.items()]
        self.write("tests/test_all.py", "import lib\n" + "".join(cases))


def write_history(checkout, tools):
    """Each function is wrong while it returns 0. Returns the commit that truly fixed each bug."""
    repository = Repository.create(checkout.folder)
    checkout.write("xceweb.toml", tools.settings)
    code = dict.fromkeys(["steady", "several", "merged", "squashed", "reverted", "migrated", "anyway", "late"], 0)
    tests = {"test_steady": ("steady", 0)}

    def commit(message, test=None, **changes):
        code.update(changes)
        if test:
            tests[f"test_{test}"] = (test, 1)
        tools.code(code)
        tools.tests(tests)
        return repository.commit(message)

    commit("Start")
    fixes = {"several": commit("Fix bug-1, first half", several=1)}
    commit("Fix bug-1: add the test, and tidy", "several", tidy=1)
    fixes["migrated"] = commit("Count right", "migrated", migrated=1)

    repository.git("switch", "-c", "topic")
    commit("Prepare", prepared=1)
    commit("Fix bug-2", merged=1)
    commit("Add its test", "merged")
    repository.git("switch", "main")
    repository.git("merge", "--no-ff", "-m", "Merge topic", "topic")
    fixes["merged"] = repository.git("rev-parse", "HEAD")
    fixes["squashed"] = commit("Scale it (#31)\n\n* Add a test\n* Closes #30", "squashed", squashed=1)

    commit("Fix bug-4", "reverted", reverted=1)
    repository.git("revert", "--no-edit", "HEAD")
    fixes["reverted"] = commit("Fix bug-4 another way", reverted=1)
    fixes["helper"] = commit("Fix bug-6 with a new helper", "helper", helper=1)
    tests["test_anyway"] = ("steady", 0)
    fixes["anyway"] = commit("Fix bug-7; see bug-5", anyway=1)
    fixes["late"] = commit("Fix bug-8, with no test", late=1)
    commit("Guard what was never tested", "late")

    names = ["several", "merged", "squashed", "reverted", "migrated", "helper", "anyway", "late"]
    for number, name in enumerate(names, 1):
        issue = "gitea_issue: 30\n" if name == "squashed" else ""
        record = f"---\nid: bug-{number}\nstatus: fixed\n{issue}tests: [test_{name}]\n---\n# It is {name}\n"
        checkout.write(f"bugs/bug-{number}.md", record)
    commit("Migrate the records, bug-5 among them")
    return {f"bug-{number}": fixes[name][:7] for number, name in enumerate(names, 1)}


@pytest.mark.parametrize("toolchain", [Meson, Pytest])
def test_every_kind_of_history_gets_its_true_answer(checkout, toolchain, monkeypatch, tmp_path):
    monkeypatch.setattr(observations, "TEST_PLAYS", 1)
    tools = toolchain(checkout)
    fixes = write_history(checkout, tools)

    ran = checkout.xceweb("prove")
    lines = {line.split()[1]: line for line in ran.out.splitlines() if re.match(r"\w+ bug-", line)}
    words = dict.fromkeys(fixes, "proven") | {"bug-6": "unknown", "bug-7": "missed"}
    assert {bug: line.split()[0] for bug, line in lines.items()} == words, ran.out + ran.err
    assert {bug: re.search(r"\(fix (\w+),", line)[1] for bug, line in lines.items()} == fixes
    assert "as the guard's first commit" in lines["bug-5"]
    assert tools.need in lines["bug-6"]
    assert (ran.code, ran.out.splitlines()[-1]) == (1, "Of 8 bugs: 6 proven, 1 missed, 1 unknown")

    shallow = Repository(checkout.folder).clone(tmp_path / "shallow", "--depth=3")
    monkeypatch.chdir(shallow.path)
    ran = checkout.xceweb("prove", "bug-1", "bug-8")
    assert re.findall(r"^(\w+) bug.*git fetch --unshallow", ran.out, re.M) == ["unknown", "unknown"], ran.out
