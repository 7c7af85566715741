"""The few calls of Gitea's API that the sync needs."""

import itertools
import math
import re
import ssl
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, Self

import httpx

from scenarios.core.transactions import commit_so_far
from scenarios.git.provenance import CommitFacts, read_commit
from scenarios.gitea.config import REPOSITORY, Config
from scenarios.gitea.errors import Cause, GiteaError, not_gitea, refusal, unreachable
from scenarios.gitea.remote_texts import Asset

TIMEOUT_SECONDS = 20
PAGE_SIZE = 50
_ALL_ISSUES = {"state": "all", "type": "issues"}
_tls = cache(ssl.create_default_context)


@dataclass(frozen=True)
class RemoteIssue:
    number: int
    title: str
    body: str
    state: str
    labels: dict[int, str]
    updated_at: datetime
    is_pull_request: bool
    repository_id: int
    # The id and login of each.
    assignees: tuple[tuple[int, str], ...] = ()
    assets: tuple[Asset, ...] = ()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            number=data["number"],
            title=data["title"].replace("\0", ""),
            body=data["body"].replace("\0", ""),
            state=data["state"],
            labels={label["id"]: label["name"].replace("\0", "") for label in data["labels"]},
            updated_at=datetime.fromisoformat(data["updated_at"]),
            is_pull_request=bool(data.get("pull_request")),
            repository_id=data["repository"]["id"],
            assignees=tuple(sorted((user["id"], user["login"]) for user in data["assignees"] or ())),
            assets=_assets(data),
        )


def _assets(data: dict[str, Any]) -> tuple[Asset, ...]:
    return tuple(Asset(each["name"], each["uuid"]) for each in data.get("assets") or ())


def _window(since: datetime | None) -> dict[str, str]:
    if since is None:
        return {}
    return {"since": since.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}


def _commit_facts(data: dict[str, Any]) -> CommitFacts:
    parents = tuple(read_commit(parent["sha"]) for parent in data["parents"] or ())
    time = datetime.fromisoformat(data["commit"]["committer"]["date"])
    return CommitFacts(parents, int(time.timestamp()), data["commit"]["message"].partition("\n")[0])


@dataclass(frozen=True)
class Overview:
    """How many issues there are, Gitea's time, and the repository's id if any issue tells it."""

    count: int
    now: datetime
    repository_id: int | None


@dataclass(frozen=True)
class RemoteComment:
    """A comment as Gitea gives it. `author` is an account's id, and `number` that of the issue or pull request."""

    id: int
    author: int
    body: str
    login: str
    number: int
    is_on_pull_request: bool
    created_at: datetime
    updated_at: datetime
    assets: tuple[Asset, ...] = ()

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        address = data["issue_url"] or data["pull_request_url"]
        author, login = data["user"]["id"], data["user"]["login"]
        if data["original_author"]:
            # It was migrated from another site, and its `user` is only whoever did that.
            author, login = 0, data["original_author"]
        return cls(
            id=data["id"],
            author=author,
            body=data["body"],
            login=login,
            number=int(address.rpartition("/")[2]),
            is_on_pull_request=bool(data["pull_request_url"]),
            created_at=datetime.fromisoformat(data["created_at"]),
            updated_at=datetime.fromisoformat(data["updated_at"]),
            assets=_assets(data),
        )


@dataclass(frozen=True)
class RemotePull:
    """A pull request as Gitea gives it. `head` is a commit, and `base` a branch. `state` is open, merged or closed."""

    number: int
    head: str
    base: str
    state: str
    merge_base: str = ""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        state = "merged" if data["merged"] else data["state"]
        return cls(data["number"], data["head"]["sha"], data["base"]["ref"], state, data.get("merge_base") or "")


class Client:
    def __init__(self, config: Config, before_request: Callable[[], None] = lambda: None) -> None:
        self.config = config
        self.repository = config.repository
        """The repository's present name, which follows a rename."""
        self._before_request = before_request
        # With trust_env, a proxy named in the environment would be handed the token.
        self._http = httpx.Client(
            headers={"Authorization": f"token {config.token}"},
            timeout=httpx.Timeout(TIMEOUT_SECONDS, connect=5),
            verify=_tls(),
            trust_env=False,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def version(self) -> str:
        answer = self._send("GET", "/version")
        if answer.status_code == 404:
            raise not_gitea(self.config)
        match self._decode(answer):
            case {"version": str(version)}:
                return version
        raise not_gitea(self.config)

    def overview(self) -> Overview:
        answer = self._send_to_repository("GET", "/issues", params={**_ALL_ISSUES, "limit": 1})
        if answer.status_code == 404:
            raise self._why_not_found()
        newest = self._decode(answer)
        try:
            count, now = int(answer.headers["X-Total-Count"]), parsedate_to_datetime(answer.headers["Date"])
            if not newest:
                return Overview(count, now, repository_id=None)
            return Overview(count, now, repository_id=newest[0]["repository"]["id"])
        except (LookupError, TypeError, ValueError):
            raise not_gitea(self.config) from None

    def repository_id(self) -> int | None:
        """Fetch the repository's id.

        Return None for a token with only the issue scope, which may not read the repository itself.
        """
        answer = self._send_to_repository("GET", "")
        if not answer.is_success:
            return None
        return int(self._decode(answer)["id"])

    def issue_pages(self, since: datetime | None) -> Iterator[list[RemoteIssue]]:
        """Yield the issues, a page at a time. Pages shift while they are walked, so an issue may come twice."""
        for page in self._pages("/issues", {**_ALL_ISSUES, **_window(since)}):
            yield [RemoteIssue.from_json(item) for item in page]

    def issue(self, number: int) -> RemoteIssue | None:
        answer = self._send_to_repository("GET", f"/issues/{number}")
        if answer.status_code == 404:
            return None
        return RemoteIssue.from_json(self._decode(answer))

    def create_issue(self, title: str, body: str, *, closed: bool) -> RemoteIssue:
        issue = {"title": title, "body": body, "closed": closed}
        return RemoteIssue.from_json(self._call("POST", "/issues", json=issue))

    def set_state(self, number: int, state: str) -> RemoteIssue:
        return RemoteIssue.from_json(self._call("PATCH", f"/issues/{number}", json={"state": state}))

    def state_changes(self, number: int) -> int:
        """Count how often the issue was closed or reopened. A timeline tells no total, so read until nothing is new."""
        kinds: dict[int, str] = {}
        for page in itertools.count(1):
            events = self._call("GET", f"/issues/{number}/timeline", params={"limit": PAGE_SIZE, "page": page})
            new = {event["id"]: event["type"] for event in events or () if event["id"] not in kinds}
            if not new:
                break
            kinds |= new
        return sum(kind in ("close", "reopen") for kind in kinds.values())

    def set_assignees(self, number: int, logins: list[str]) -> RemoteIssue:
        return RemoteIssue.from_json(self._call("PATCH", f"/issues/{number}", json={"assignees": logins}))

    def add_assignee(self, issue: RemoteIssue, login: str) -> RemoteIssue | None:
        """Return None if the login has no account, or no access.

        All that Gitea says of either is a bare 500, as of any trouble of its own. So the login is blamed only if the
        request fails twice, and each time works without that login.
        """
        present = [name for _, name in issue.assignees]
        for _ in range(2):
            answer = self._send_to_repository("PATCH", f"/issues/{issue.number}", json={"assignees": [*present, login]})
            if answer.status_code not in (422, 500):
                return RemoteIssue.from_json(self._decode(answer))
            self.set_assignees(issue.number, present)
        return None

    def comment_count(self) -> tuple[int, datetime]:
        """Return the count of the whole repository's comments, pull requests included, and Gitea's time."""
        answer = self._send_to_repository("GET", "/issues/comments", params={"limit": 1, "page": 1})
        self._decode(answer)
        return int(answer.headers["X-Total-Count"]), parsedate_to_datetime(answer.headers["Date"])

    def comment_pages(self, since: datetime | None) -> Iterator[list[RemoteComment]]:
        """Yield pages of the comments written or edited since a time, oldest first."""
        for page in self._pages("/issues/comments", _window(since)):
            yield [RemoteComment.from_json(item) for item in page]

    def comments(self, number: int) -> list[str]:
        return [comment["body"] for comment in self._call("GET", f"/issues/{number}/comments")]

    def add_comment(self, number: int, body: str) -> None:
        self.post_comment(number, body)

    def comments_with_authors(self, number: int) -> list[RemoteComment]:
        """Fetch an issue's comments, oldest first."""
        return [RemoteComment.from_json(comment) for comment in self._call("GET", f"/issues/{number}/comments")]

    def post_comment(self, number: int, body: str) -> RemoteComment:
        return RemoteComment.from_json(self._call("POST", f"/issues/{number}/comments", json={"body": body}))

    def edit_comment(self, comment: int, body: str) -> None:
        self._call("PATCH", f"/issues/comments/{comment}", json={"body": body})

    def pull(self, number: int) -> RemotePull | None:
        answer = self._send_to_repository("GET", f"/pulls/{number}")
        if answer.status_code == 404:
            return None
        return RemotePull.from_json(self._decode(answer))

    def open_pulls(self, most: int) -> list[RemotePull]:
        """Fetch the open pull requests that were updated last. There are none where they are turned off."""
        pulls: list[RemotePull] = []
        for page in range(1, math.ceil(most / PAGE_SIZE) + 1):
            params = {"state": "open", "sort": "recentupdate", "limit": min(most, PAGE_SIZE), "page": page}
            answer = self._send_to_repository("GET", "/pulls", params=params)
            if answer.status_code == 404:
                break
            pulls += map(RemotePull.from_json, self._decode(answer))
            if len(pulls) >= int(answer.headers["X-Total-Count"]):
                break
        return pulls

    def commits_from(self, commit: str, limit: int = PAGE_SIZE) -> dict[str, CommitFacts]:
        """Fetch a commit and its latest ancestors. There are none if it was never pushed."""
        params = {"sha": commit, "limit": limit, "stat": False, "verification": False, "files": False}
        answer = self._send_to_repository("GET", "/commits", params=params)
        if answer.status_code in (404, 409):
            return {}
        return {read_commit(each["sha"]): _commit_facts(each) for each in self._decode(answer)}

    def set_status(self, commit: str, context: str, state: str, description: str, url: str) -> None:
        status = {"context": context, "state": state, "description": description, "target_url": url}
        self._call("POST", f"/statuses/{commit}", json=status)

    def check_statuses_writable(self) -> None:
        """Raise unless the token may set commit statuses. It sends a list, since an empty object would be a status."""
        answer = self._send_to_repository("POST", f"/statuses/{'0' * 40}", json=[])
        if answer.status_code != 422:
            raise refusal(self.config, answer)

    def labels(self) -> dict[int, str]:
        return {label["id"]: label["name"] for page in self._pages("/labels", {}) for label in page}

    def create_label(self, name: str, colour: str) -> int:
        return int(self._call("POST", "/labels", json={"name": name, "color": colour, "exclusive": True})["id"])

    def add_labels(self, number: int, ids: list[int]) -> dict[int, str]:
        """Add labels, and return those that the issue then has: Gitea drops an unknown id without a word."""
        labels = self._call("POST", f"/issues/{number}/labels", json={"labels": ids})
        return {label["id"]: label["name"] for label in labels}

    def add_label_named(self, number: int, name: str) -> bool:
        """Whether there is one. Only so can a token for issues find a label of the repository's organisation."""
        labels = self._call("POST", f"/issues/{number}/labels", json={"labels": [name]})
        return any(label["name"] == name for label in labels)

    def remove_label(self, number: int, label: int) -> None:
        self._call("DELETE", f"/issues/{number}/labels/{label}")

    def check_writable(self, collection: str) -> None:
        """Post an empty object. Gitea checks permissions first, so 422 means yes, and nothing is made."""
        answer = self._send_to_repository("POST", f"/{collection}", json={})
        if answer.status_code != 422:
            raise refusal(self.config, answer)

    def _why_not_found(self) -> GiteaError:
        self.version()
        if self._send_to_repository("GET", "/labels", params={"limit": 1}).is_success:
            return GiteaError(Cause.REPOSITORY, f"Issues are turned off in the settings of {self.repository}.")
        return GiteaError(
            Cause.REPOSITORY,
            f"Gitea shows no repository {self.repository}: XCEWEB_GITEA_REPO is mistyped, "
            "or the token's account has no access to it.",
        )

    def _pages(self, path: str, params: dict[str, str]) -> Iterator[list[dict[str, Any]]]:
        """Yield each page of a list.

        Gitea may cap a page below the size asked for, so only the total tells where the end is.
        """
        number = received = 0
        while True:
            number += 1
            answer = self._send_to_repository("GET", path, params={**params, "limit": PAGE_SIZE, "page": number})
            page = self._decode(answer)
            yield page
            received += len(page)
            if not page or received >= int(answer.headers["X-Total-Count"]):
                return

    def _call(self, method: str, path: str, **options: Any) -> Any:
        return self._decode(self._send_to_repository(method, path, **options))

    def _decode(self, answer: httpx.Response) -> Any:
        if not answer.is_success:
            raise refusal(self.config, answer)
        if answer.status_code == 204:
            return None
        try:
            return answer.json()
        except ValueError:
            raise not_gitea(self.config) from None

    def _send_to_repository(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Send a request about the repository.

        A redirect is never followed as such. It only tells the new name, after a rename or a transfer.
        """
        for _ in range(3):
            answer = self._send(method, f"/repos/{self.repository}{path}", **options)
            moved = re.match(
                rf"(?:{re.escape(self.config.url)}|(?:/[^/]+)*?)/api/v1/repos/({REPOSITORY})",
                answer.headers.get("Location", ""),
                re.ASCII,
            )
            if not (answer.is_redirect and moved):
                break
            self.repository = moved[1]
        return answer

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        self._before_request()
        commit_so_far()
        try:
            return self._http.request(method, f"{self.config.url}/api/v1{path}", **options)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise unreachable(self.config, error) from None
