import os
import subprocess
import sys

import pytest

from tests.support.site import ROOT

SUITE = """
import pytest

@pytest.fixture
def db(): ...

@pytest.fixture
def editor(db): ...

@pytest.fixture
def gitea():
    pytest.skip("there is no Gitea")

@pytest.fixture
def browser(): ...

def test_click(browser): ...
def test_page(editor): ...
def test_plain(): ...
def test_poll(gitea): ...
def test_push(gitea): ...

@pytest.mark.skip(reason="there is no nginx")
def test_proxy(): ...
"""


@pytest.fixture
def run_suite(tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)

    def run(*options, ci=""):
        env = os.environ | {"CI": ci, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(ROOT)}
        command = [sys.executable, "-m", "pytest", "-p", "tests.support.selection", *options]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout

    return run


def test_each_reason_to_skip_is_printed_once_with_its_count(run_suite):
    lines = [line for line in run_suite().splitlines() if "there is no" in line]
    assert lines == ["Skipped 2: there is no Gitea", "Skipped 1: there is no nginx"]


def test_in_ci_a_skipped_test_fails(run_suite):
    assert "3 passed, 3 errors" in run_suite(ci="true")


def test_a_second_engine_gets_only_the_tests_that_reach_a_database(run_suite):
    output = run_suite("--database-only", "--verbose")
    assert "test_page PASSED" in output
    assert "1 passed, 5 deselected" in output


def test_a_test_with_a_slow_fixture_is_slow(run_suite):
    output = run_suite("-m", "slow", "--verbose")
    assert "test_click PASSED" in output
    assert "1 passed, 5 deselected" in output
