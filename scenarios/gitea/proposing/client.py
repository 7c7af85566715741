"""The calls of Gitea's API that read and write the repository's files."""

import base64
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

from scenarios.core.models.bulk import batches
from scenarios.gitea.client import Client, RemotePull

_TREE_PAGE = 1000
_FILE_MODES = ("100644", "100755")


class Tree(NamedTuple):
    """What a commit holds. `files` has the id of each plain file's contents, and `paths` has every entry's path."""

    commit: str
    files: dict[str, str]
    paths: set[str]


class CodeClient(Client):
    def id_and_default_branch(self) -> tuple[int, str]:
        described = self._call("GET", "")
        return described["id"], described["default_branch"]

    def tree_of(self, branch: str) -> Tree | None:
        """Return what the branch's newest commit holds, or None if there is no such branch."""
        answer = self._send_to_repository("GET", f"/branches/{quote(branch)}")
        if answer.status_code == 404:
            return None
        commit = self._decode(answer)["commit"]["id"]
        entries: list[dict[str, Any]] = []
        for page in itertools.count(1):
            params = {"recursive": True, "per_page": _TREE_PAGE, "page": page}
            listing = self._call("GET", f"/git/trees/{commit}", params=params)
            entries += listing["tree"] or ()
            if not listing["tree"] or len(entries) >= listing["total_count"]:
                break
        files = {entry["path"]: entry["sha"] for entry in entries if entry["mode"] in _FILE_MODES}
        return Tree(commit, files, {entry["path"] for entry in entries})

    def read_files(self, tree: Tree, paths: Sequence[str]) -> dict[str, bytes]:
        contents = {}
        for some in batches(paths):
            for file in self._call("POST", "/file-contents", params={"ref": tree.commit}, json={"files": some}):
                if file and file["content"] is not None:
                    contents[file["path"]] = base64.b64decode(file["content"])
        # Gitea leaves out what would make its answer too large.
        return {path: contents[path] if path in contents else self._read_file(tree, path) for path in paths}

    def _read_file(self, tree: Tree, path: str) -> bytes:
        answer = self._send_to_repository("GET", f"/raw/{quote(path)}", params={"ref": tree.commit})
        if not answer.is_success:
            self._decode(answer)
        return answer.content

    def commit(self, tree: Tree, changes: Mapping[str, bytes | None], message: str, *, onto: str, branch: str) -> None:
        """Commit the changes to `branch`, which is made if it is not `onto`. None deletes a file.

        Gitea refuses if one of these files is no longer as `tree` has it.
        """
        files = []
        for path, data in changes.items():
            file = {"path": path, "operation": "create"}
            if path in tree.files:
                file |= {"operation": "delete" if data is None else "update", "sha": tree.files[path]}
            if data is not None:
                file["content"] = base64.b64encode(data).decode()
            files.append(file)
        commit = {"branch": onto, "new_branch": branch, "message": message, "files": files}
        self._call("POST", "/contents", json=commit)

    def open_pull(self, branch: str, base: str, title: str, body: str) -> RemotePull:
        """Open a pull request, or return the one that an earlier attempt opened."""
        wanted = {"head": branch, "base": base, "title": title, "body": body}
        answer = self._send_to_repository("POST", "/pulls", json=wanted)
        if answer.status_code == 409:
            for page in self._pages("/pulls", {"state": "open"}):
                for pull in page:
                    if (pull["head"]["ref"], pull["head"]["repo_id"]) == (branch, pull["base"]["repo_id"]):
                        return RemotePull.from_json(pull)
        return RemotePull.from_json(self._decode(answer))
