from contextlib import ExitStack

from scenarios.management.job_runner import builds
from scenarios.proving.bench import Hooks
from scenarios.runner.project import Project
from tests.support.git import Repository


def test_the_oldest_build_goes_unless_it_is_in_use_and_each_variant_has_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(builds, "KEPT_BUILDS", 1)
    clone = Repository.create(tmp_path / "clone")
    (clone.path / "file").write_text("text")
    commit = clone.commit()
    shop = builds.Workshop(clone.path, clone.path / "xceweb.toml", tmp_path / "cache", is_sandboxed=False)

    def build(variant):
        project = Project(clone.path, make=f"echo {variant} > built-as", variant=variant)
        return builds.kept_build(shop, project, commit, Hooks())

    with ExitStack() as held:
        in_use = held.enter_context(build("one")).tree
        with build("two") as bench:
            finished = bench.tree
        newest = held.enter_context(build("three")).tree
        assert [(tree / "built-as").read_text() for tree in (in_use, newest)] == ["one\n", "three\n"]
        assert not finished.exists()
    assert str(finished) not in clone.git("worktree", "list")
