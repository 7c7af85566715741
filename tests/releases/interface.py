"""Fail if a program written against a release's Python interface would break. `make lint` runs this.

    python -m tests.releases.interface COMMIT PACKAGE...

A public name has no leading underscore. A constant may change its value.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import griffe


class NoHistoryError(Exception):
    """The release's source cannot be had, so nothing can be compared."""


def _git(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["git", *arguments], capture_output=True, text=True)


def _unpack_release(commit: str, packages: list[str], folder: Path) -> None:
    # griffe's own load_git would add a branch and a work tree to the developer's repository.
    archive = folder / "release.zip"
    result = _git("archive", f"--output={archive}", commit, *packages)
    if result.returncode == 0:
        shutil.unpack_archive(archive, folder)
        return
    if _git("rev-parse", "--is-shallow-repository").stdout.strip() == "true":
        raise NoHistoryError(f"this clone is shallow, and lacks the release {commit}; run `git fetch --unshallow`")
    raise NoHistoryError(f"git cannot read the release {commit} ({result.stderr.strip()})")


def _is_inherited(member: griffe.Object | griffe.Alias) -> bool:
    """Whether a class still has a member that its source lacks. griffe cannot see into a library's base class."""
    if not isinstance(member.parent, griffe.Class):
        return False
    owner = member.parent.path
    code = f"import pkgutil; pkgutil.resolve_name({owner!r}).{member.name}"
    if "DJANGO_SETTINGS_MODULE" in os.environ:
        code = f"import django; django.setup(); {code}"
    return subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def _follow_renames(module: griffe.Module) -> None:
    """Let `Old = New` stand for the class or function `New`. To griffe it is a mere variable."""
    for name, member in module.members.items():
        if isinstance(member, griffe.Module):
            _follow_renames(member)
        elif isinstance(member, griffe.Attribute) and isinstance(member.value, griffe.ExprName):
            renamed = module.members.get(member.value.name)
            if isinstance(renamed, griffe.Class | griffe.Function | griffe.Alias):
                module.members[name] = renamed


def _load(packages: list[str], folder: Path) -> griffe.ModulesCollection:
    """One loader takes them all, so that a name is followed from one package to another."""
    loader = griffe.GriffeLoader(search_paths=[folder], allow_inspection=False)
    for package in packages:
        loader.load(package, try_relative_path=False)
        _follow_renames(loader.modules_collection[package])
    loader.resolve_aliases(external=False)
    return loader.modules_collection


def _follow_moves(released: griffe.Module, current: griffe.Module) -> None:
    """Put each moved function or class where its import stands: griffe would not look at its parameters."""
    for name, was in released.members.items():
        now = current.members.get(name)
        if now is None or was.is_alias:
            continue
        if isinstance(now, griffe.Alias):
            with suppress(griffe.AliasResolutionError):  # It comes from a library.
                now = current.members[name] = now.final_target
        if isinstance(was, griffe.Module) and isinstance(now, griffe.Module):
            _follow_moves(was, now)


def breaks_since(commit: str, packages: list[str]) -> list[str]:
    """Compare the release with the files in the current folder, committed or not."""
    with tempfile.TemporaryDirectory() as folder:
        _unpack_release(commit, packages, Path(folder))
        released = _load(packages, Path(folder))
    current = _load(packages, Path.cwd())
    found = []
    for package in packages:
        _follow_moves(released[package], current[package])
        for breakage in griffe.find_breaking_changes(released[package], current[package]):
            if breakage.kind is griffe.BreakageKind.OBJECT_REMOVED and _is_inherited(breakage.obj):
                continue
            subject = breakage.obj.path
            for value in (breakage.old_value, breakage.new_value):
                if isinstance(value, griffe.Parameter):
                    subject = f"{breakage.obj.path}({value.name})"
            found.append(f"{subject}: {breakage.kind.value}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description="Look for breaks of a release's Python interface.")
    parser.add_argument("commit")
    parser.add_argument("packages", nargs="+")
    options = parser.parse_args()
    try:
        found = breaks_since(options.commit, options.packages)
    except NoHistoryError as error:
        print(f"The interface cannot be checked: {error}", file=sys.stderr)
        return 2
    if found:
        print(f"These would break a program written against {options.commit}:", *found, sep="\n  ")
        return 1
    print(f"The interface of {options.commit} is kept.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
