import os
import subprocess

import pytest

from tests.releases import interface

RELEASED = """\
from dataclasses import dataclass

LIMIT = 10

@dataclass
class Check:
    command: str
    bug: str = ""

def judge(text, strict=False): ...

def _helper(): ...

class Names(dict):
    def get(self, key): ...
    def first(self): ...
"""


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def module(tmp_path, monkeypatch):
    """A module of a repository that is the current folder, and whose tag `v1` is a release."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.delenv("DJANGO_SETTINGS_MODULE", raising=False)
    package = tmp_path / "project" / "tool"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "judging.py").write_text(RELEASED)
    monkeypatch.chdir(package.parent)
    git("init")
    git("add", ".")
    git("commit", "--message", "Release")
    git("tag", "v1")
    return package / "judging.py"


@pytest.fixture
def check(monkeypatch, capsys):
    def run():
        monkeypatch.setattr("sys.argv", ["interface", "v1", "tool"])
        code = interface.main()
        return code, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("def judge", "def verify", "tool.judging.judge: Public object was removed"),
        ("def first", "def last", "tool.judging.Names.first: Public object was removed"),
        ("LIMIT = 10", "", "tool.judging.LIMIT: Public object was removed"),
        ("strict=False", "exact=False", "judge(strict): Parameter was removed"),
        ("strict=False", "strict=True", "judge(strict): Parameter default was changed"),
        ("strict=False", "strict=False, *, build", "judge(build): Parameter was added as required"),
        ("    bug: str", "    units: str = ''\n    bug: str", "Check.__init__(bug): Positional parameter was moved"),
    ],
)
def test_a_break_fails_the_check_and_is_named(module, check, old, new, named):
    module.write_text(RELEASED.replace(old, new))
    code, output = check()
    assert code == 1
    assert named in output


@pytest.mark.parametrize(
    ("old", "new"),
    [("LIMIT = 10", "LIMIT = 20"), ("def _helper", "def added"), ("strict=False", "strict=False, build=None")],
)
def test_a_changed_constant_a_private_name_and_an_addition_are_no_break(module, check, old, new):
    module.write_text(RELEASED.replace(old, new))
    assert check() == (0, "The interface of v1 is kept.\n")


def test_a_method_may_be_left_to_a_base_class_from_a_library(module, check):
    module.write_text(RELEASED.replace("    def get(self, key): ...\n", ""))
    assert check()[0] == 0


def test_a_name_may_move_if_it_stays_importable_and_is_checked_where_it_went(module, check):
    moved = module.rename(module.with_name("moved.py"))
    assert check()[0] == 1
    module.write_text("from tool.moved import LIMIT, Check, Names, judge\n")
    assert check()[0] == 0
    module.write_text("from tool.moved import LIMIT, Check as Expectation, Names, judge\nCheck = Expectation\n")
    assert check()[0] == 0
    moved.write_text(RELEASED.replace("text, ", ""))
    assert check()[0] == 1


def test_a_class_may_be_renamed_if_its_old_name_stays_and_is_checked_under_the_new_one(module, check):
    renamed = RELEASED.replace("class Check", "class Expectation") + "Check = Expectation\n"
    module.write_text(renamed)
    assert check()[0] == 0
    module.write_text(renamed.replace('    bug: str = ""\n', ""))
    assert check()[0] == 1
    module.write_text(renamed.replace("Check = Expectation", "Check = LIMIT"))
    assert check()[0] == 1


def test_a_shallow_clone_is_told_how_to_get_the_release(module, check, tmp_path, monkeypatch):
    git("commit", "--allow-empty", "--message", "Later")
    git("clone", "--depth", "1", module.parents[1].as_uri(), tmp_path / "shallow")
    monkeypatch.chdir(tmp_path / "shallow")
    code, output = check()
    assert code == 2
    assert "shallow" in output
    assert "git fetch --unshallow" in output
