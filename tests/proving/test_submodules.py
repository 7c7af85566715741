"""Other commits are built with their own submodules, as far as the clone has them."""

import shutil

import pytest

from tests.support.git import Repository
from tests.support.proving import Team

FROM_A_FOLDER = ("-c", "protocol.file.allow=always")
MAKE = """set -e
test ! -e vendor/library/built
touch vendor/library/built
read -r answer < vendor/library/answer
sed -i "s/ANSWER/$answer/" sim.sh
"""


@pytest.fixture
def team(checkout, tmp_path):
    """bug-1 lies in a submodule, whose origin is gone. Its fix only moves the submodule on."""
    library = Repository.create(tmp_path / "library")
    (library.path / "answer").write_text("wrong\n")
    library.commit("Start")
    team = Team(checkout)
    team.repository.git("config", "submodule.recurse", "true")
    team.repository.git(*FROM_A_FOLDER, "submodule", "add", str(library.path), "vendor/library")
    checkout.write("make.sh", MAKE)
    team.commit("Use the library", ask="echo ANSWER")
    (library.path / "answer").write_text("right\n")
    library.commit("Answer right")
    team.repository.git(*FROM_A_FOLDER, "submodule", "update", "--remote")
    team.guard("bug-1", "ask")
    team.commit("Fix bug-1")
    shutil.rmtree(library.path)
    return team


def test_a_fix_in_a_submodule_is_proven_and_the_checkout_stays_as_it_is(checkout, team):
    before = team.state()
    ran = checkout.xceweb("prove")
    assert ran.out.startswith("proven bug-1"), ran.out + ran.err
    assert team.state() == before


def test_a_submodule_that_the_clone_lacks_proves_nothing(checkout, team, tmp_path, monkeypatch):
    monkeypatch.chdir(team.repository.clone(tmp_path / "bare-bones").path)
    assert checkout.xceweb("prove").out.startswith("unknown bug-1")
