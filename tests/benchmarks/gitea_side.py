"""A real Gitea that holds the benchmark's bugs as issues, with its default search index complete."""

import hashlib
import os
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.bug_corpus import COMMON_WORD, LABELS
from tests.support.gitea import running_gitea

CACHE = Path(tempfile.gettempdir()) / "xceweb-gitea-indexes"


@contextmanager
def gitea_with(corpus, searchable=True):
    """Gives (server, repository, label ids). Gitea takes minutes to index 20,000 issues, so its index is kept."""
    cached = CACHE / hashlib.sha256("".join(text for _, _, text in corpus).encode()).hexdigest()[:16]
    with running_gitea() as server:
        repository = server.new_repository("bugs")
        labels = {name: repository.new_label(name) for name in LABELS}
        server.stop()
        repository.insert_issues((values["title"], text, labels[values["tags"][0]]) for _, values, text in corpus)
        with server.sql() as sql:
            sql.execute("UPDATE label SET num_issues = ?", [len(corpus) // len(LABELS)])
        if not searchable:
            server.start()
            yield server, repository, labels
            return
        # Gitea indexes every issue when it starts without an index.
        index = server.directory / "indexers" / "issues.bleve"
        index = index if index.exists() else server.directory / "data" / "indexers" / "issues.bleve"
        owner = index.stat().st_uid
        shutil.rmtree(index)
        if cached.exists():
            shutil.copytree(cached, index)
            for path in [index, *index.rglob("*")]:
                os.chown(path, owner, -1)
        server.start()
        _wait_for_index(server, repository, len(corpus))
        if not cached.exists():
            time.sleep(10)  # for its segments to merge
            server.stop()
            shutil.copytree(index, cached.with_suffix(".part"), dirs_exist_ok=True).rename(cached)
            server.start()
            _wait_for_index(server, repository, len(corpus))
        yield server, repository, labels


def _wait_for_index(server, repository, count):
    while True:
        answer = server.http.get(
            f"/repos/{repository.full_name}/issues",
            params={"q": COMMON_WORD, "limit": 1},
            headers={"Authorization": f"token {server.token}"},
        )
        if (indexed := int(answer.headers.get("X-Total-Count", 0))) == count:
            return
        print(f"Gitea has indexed {indexed:,} of {count:,} issues", file=sys.stderr)
        time.sleep(5)
