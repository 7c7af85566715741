"""A suite on its way to being kept, and what comes back."""

import base64
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from scenarios.cluster import Document
from scenarios.git.provenance import Provenance
from scenarios.readers.rules import Rules
from scenarios.readers.scenario_writer import write_scenario
from scenarios.readers.transcript import Transcript
from scenarios.verification.results import Result


class SentRun(NamedTuple):
    """One run, as it is sent.

    `path` and `source` are its scenario file's place in the repository and very text, from which a patch is made. A
    scenario that `is_stored` was fetched from xceweb, so its run says nothing of any file.
    """

    document: Document
    transcript: Transcript
    path: str = ""
    source: str = ""
    is_stored: bool = False


class Share(NamedTuple):
    """The part of a commit's scenarios that one call runs.

    The `slugs` of all the commit's scenarios, of which this call runs `shard` of `shards`.
    """

    slugs: list[str]
    shard: int = 1
    shards: int = 1


@dataclass(frozen=True)
class Part:
    """Some or all of a suite. The part that completes a shard has its `share`.

    `build_failure` is the end of what a build printed that failed.
    """

    provenance: Provenance
    rules: Rules
    runs: list[SentRun]
    share: Share | None = None
    expect_fail: bool = False
    build_failure: str = ""

    def query(self) -> dict[str, Any]:
        query = origin_query(self.provenance)
        return query | {"expect_fail": True} if self.expect_fail else query

    def body(self) -> dict[str, Any]:
        roster = None
        if self.share:
            roster = {"scenarios": self.share.slugs, "shard": self.share.shard, "shards": self.share.shards}
        return {
            "runs": [_run_as_json(run) for run in self.runs],
            "rules": self.rules.as_json(),
            **origin_body(self.provenance),
            "roster": roster,
            "build_failure": self.build_failure,
        }


def origin_query(origin: Provenance) -> dict[str, Any]:
    given = {
        "build": origin.name,
        "commit": origin.commit,
        "branch": origin.branch,
        "pr": origin.pr,
        "base": origin.base,
        "variant": origin.variant,
    }
    return {name: value for name, value in given.items() if value}


def origin_body(origin: Provenance) -> dict[str, Any]:
    """Return the body with what a checkout can tell, and a query cannot hold."""
    return {
        "tags": origin.tags,
        "dirty": origin.is_dirty,
        "commits": dict(origin.commits),
        "sent_from": origin.source,
        "merge_base": origin.merge_base,
        # An age means the same on every machine, however its clock is set.
        "tip": origin.tip and {"commit": origin.tip.commit, "age": max(time.time() - origin.tip.seen, 0)},
        "trial": origin.is_trial,
        "declaration": origin.declaration.model_dump() if origin.declaration else None,
    }


def _run_as_json(run: SentRun) -> dict[str, Any]:
    return {
        "scenario": write_scenario(run.document),
        "files": {each.name: base64.b64encode(each.data or b"").decode() for each in run.document.files},
        "capture": run.transcript.text,
        "layout": run.transcript.layout,
        "path": run.path,
        "source": run.source,
        "stored": run.is_stored,
    }


class KeptRun(NamedTuple):
    """A run that xceweb has stored.

    One that did not pass may have a `result`, which can say more than ours: xceweb knows more crashes.
    """

    url: str
    result: Result | None
    is_flaky: bool


class Kept(NamedTuple):
    """The answer to a part of a suite that was stored.

    `url` is the build's. `runs` are in the order in which they were sent.
    """

    url: str
    runs: list[KeptRun]
    notes: list[str]
    is_trial: bool = False
