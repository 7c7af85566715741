"""The flags that say which build is being judged."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scenarios.readers.scalars import read_build_name
from scenarios.runner.variants import variant_key

if TYPE_CHECKING:
    from argparse import _ActionsContainer

    from scenarios.git.provenance import Provenance


def _pull_request(text: str) -> int | None:
    """Read the number of a pull request. An empty one is none, since a CI job has the same line for every event."""
    if not text.strip():
        return None
    if not re.fullmatch(r"#?[1-9][0-9]{0,8}", text.strip()):
        raise ArgumentTypeError("give the number of a pull request")
    return int(text.strip().removeprefix("#"))


def add_origin_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("where the build comes from")
    group.add_argument("--commit", metavar="REF", help="the commit that it was built from")
    add_branch_arguments(group)
    group.add_argument("--variant", metavar="NAME", help="how it was built, such as asan; each is judged by itself")


def add_branch_arguments(group: "_ActionsContainer") -> None:
    group.add_argument("--branch", metavar="NAME", help="the branch that it was built on")
    group.add_argument("--pr", type=_pull_request, metavar="N", help="the number of its pull request")
    group.add_argument("--base", metavar="NAME", help="the branch that the pull request is for")


def typed_provenance(options: Mapping[str, Any]) -> "Provenance":
    from scenarios.git.provenance import Provenance

    name = "" if options["build"] is None else read_build_name(options["build"])
    texts = {key: (options[key] or "").strip() for key in ("commit", "branch", "base", "variant")}
    variant = variant_key(texts["variant"])
    return Provenance(name, texts["commit"], texts["branch"], options["pr"], texts["base"], variant)
