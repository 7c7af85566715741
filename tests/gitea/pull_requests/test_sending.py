import re
import threading
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.urls import reverse
from django.utils import timezone

from scenarios.bugs.editing import create_bug, edit_bug
from scenarios.core import outbox
from scenarios.core.models.outbox import OutboxItem
from scenarios.git.provenance import CommitFacts
from scenarios.gitea import kinds
from scenarios.gitea.models.issues import Tracker
from scenarios.gitea.models.pull_requests import CommitReport
from scenarios.gitea.pull_requests import gaps
from scenarios.gitea.tracker import accept, pause
from scenarios.ops import worker
from scenarios.runs.history.naming import provenance_of
from scenarios.runs.history.withdrawing import withdraw_run
from scenarios.runs.models.history import Commit
from scenarios.runs.running.keeping import Roster
from tests.support.git import Repository
from tests.support.gitea_suites import CI, keep
from tests.support.unit_tests import send_tests


@pytest.fixture(scope="module")
def pushed(gitea_server, tmp_path_factory):
    """One repository for all, since a push is slow: main has 60 commits, and `topic` two more, `old` and `new`."""
    repository = gitea_server.new_repository()
    repository.grant(gitea_server.bot, "write")
    clone = Repository.create(tmp_path_factory.mktemp("pushed"))
    for _ in range(59):
        clone.git("commit", "--allow-empty", "--message", "Work")
    main = clone.commit()
    first = clone.git("rev-parse", "HEAD~59")
    clone.git("switch", "--create", "topic")
    old, new = clone.commit("Old"), clone.commit("New")
    clone.git("push", repository.git_url, "main", "topic")
    commits = {old: CommitFacts((main,), 2), new: CommitFacts((old,), 1)}
    return SimpleNamespace(repository=repository, first=first, main=main, old=old, new=new, commits=commits)


@pytest.fixture(scope="module")
def pull(pushed):
    return pushed.repository.open_pull("topic")


@pytest.fixture
def repository(pushed, pull, settings, db):
    """As each test finds it: with no status and no comment."""
    repository, server = pushed.repository, pushed.repository.server
    with server.sql() as sql:
        sql.execute("DELETE FROM commit_status WHERE repo_id = ?", [repository.id])
    for comment in repository.api("GET", f"/issues/{pull}/comments"):
        repository.api("DELETE", f"/issues/comments/{comment['id']}")
    settings.GITEA_URL, settings.GITEA_REPO, settings.GITEA_TOKEN = server.url, repository.full_name, server.code_token
    return repository


@pytest.fixture
def sync(relay, automatic_pass, actor):
    automatic_pass()
    accept(actor)

    def run():
        automatic_pass()
        assert (Tracker.current().error, list(outbox.waiting(*kinds.OF_COMMITS).values_list("kind", "error"))) == (
            "",
            [],
        )

    return run


@pytest.fixture
def on_pull(pushed, pull):
    def send(said, commit=pushed.new, **options):
        return keep(commit, said, **{"branch": "topic", "pr": pull, "commits": pushed.commits, **options})

    return send


def states(repository, commit):
    return [(status["context"], status["status"]) for status in repository.statuses(commit)]


def test_each_variant_has_its_status_and_all_share_one_comment(repository, pushed, pull, on_pull, sync, relay):
    keep(pushed.main, {"a": "ok", "b": "bad"}, branch="main")
    on_pull({"a": "ok"}, roster=Roster(["a", "b"], 1, 2))
    sync()
    assert "**Results that are owed**\n\n- `b` ([waive](" in repository.comments(pull)[0]
    on_pull({"b": "bad"}, roster=Roster(["a", "b"], 2, 2))
    sync()
    on_pull({"a": "bad"}, variant="asan")
    sync()
    expected = [("xceweb/default", "pending"), ("xceweb/default", "success"), ("xceweb/asan", "failure")]
    assert states(repository, pushed.new) == expected
    assert states(repository, pushed.main) == [("xceweb/default", "failure")]
    [comment] = repository.comments(pull)
    assert "**Already failing**\n\n- [`b`]" in comment
    assert comment.count("[Review the differences]") == 1
    assert "**Other failures**\n\n- [`a`]" in comment

    relay.requests.clear()
    on_pull({"a": "bad"}, variant="asan")
    sync()
    assert relay.writes == []


def test_a_late_base_and_a_withdrawal_each_change_the_status(repository, pushed, on_pull, sync):
    [(run, _)] = on_pull({"a": "bad"}).runs
    sync()
    keep(pushed.main, {"a": "bad"}, branch="main")
    sync()
    withdraw_run(run, "The wrong binary", CI)
    sync()
    assert [state for _, state in states(repository, pushed.new)] == ["failure", "success", "pending"]


def test_an_open_pull_request_follows_the_bugs_however_old_its_results_are(repository, pushed, on_pull, sync, actor):
    bug = create_bug(actor, title="Slots leak", tests=["test_kill"])
    build = on_pull({"a": "ok"}).build
    send_tests(provenance_of(build, build.suites.get()), test_kill="failed")
    sync()
    CommitReport.objects.update(updated=timezone.now() - timedelta(days=8))
    keep("f" * 40, {"a": "ok"}, branch="other")
    edit_bug(bug, {"status": "fixed"}, actor)
    sync()
    assert [state for _, state in states(repository, pushed.new)][-2:] == ["success", "failure"]


@pytest.mark.parametrize("token", ["code_token", "bot_token"])
def test_an_older_push_that_ends_last_does_not_take_the_comment(
    repository, pushed, pull, on_pull, sync, settings, token
):
    settings.GITEA_TOKEN = getattr(repository.server, token)
    on_pull({"a": "ok"})
    sync()
    on_pull({"a": "bad"}, pushed.old)
    sync()
    [comment] = repository.comments(pull)
    assert pushed.new in comment
    assert "❌" not in comment


def test_a_token_for_issues_comments_and_passes_over_the_rest(repository, pushed, pull, on_pull, sync, settings):
    settings.GITEA_TOKEN = repository.server.bot_token
    keep(pushed.main, {"a": "ok"}, branch="main")
    keep(pushed.old, {"a": "ok"}, branch="topic")
    on_pull({"a": "bad"}, commits={})
    sync()
    assert (len(repository.comments(pull)), repository.statuses(pushed.new)) == (1, [])


def test_a_push_finds_its_pull_request_by_its_head(repository, pushed, pull, on_pull, sync):
    on_pull({"a": "ok"}, pushed.old, pr=None)
    sync()
    assert repository.comments(pull) == []
    on_pull({"a": "ok"}, pr=None)
    sync()
    assert pushed.new in repository.comments(pull)[0]


def test_a_lost_answer_makes_no_second_comment(repository, pull, on_pull, sync, relay, automatic_pass):
    on_pull({"a": "ok"})
    relay.after("POST", "/comments", answer=False)
    automatic_pass()
    assert outbox.waiting(kinds.COMMENT).exists()
    sync()
    assert len(repository.comments(pull)) == 1


def test_someone_else_s_copy_of_the_comment_is_not_edited(repository, pull, on_pull, sync):
    on_pull({"a": "ok"})
    sync()
    [ours] = repository.api("GET", f"/issues/{pull}/comments")
    repository.api("POST", f"/issues/{pull}/comments", json={"body": ours["body"]})
    repository.api("DELETE", f"/issues/comments/{ours['id']}")
    on_pull({"a": "bad"}, variant="asan")
    sync()
    theirs, anew = repository.comments(pull)
    assert theirs == ours["body"]
    assert "`asan`" in anew


def test_what_users_and_programs_wrote_stays_text(repository, pull, on_pull, sync):
    text = f"``` @gitea-admin #{pull} <img src=x> [a](b) `"
    on_pull({"a": text}, variant=text)
    sync()
    request = {"Text": repository.comments(pull)[0], "Mode": "comment", "Context": f"/{repository.full_name}"}
    html = repository.server.http.post("/markdown", headers=repository.server.admin, json=request).text
    assert "&lt;img src=x&gt;" in html
    outside_code = re.sub(r"<code.*?</code>", "", html, flags=re.DOTALL)
    assert not re.search(rf"@gitea-admin|#{pull}\b|<img|\[a\]|>a</a>", outside_code)


def test_nothing_is_sent_while_paused_and_the_page_says_what_waits(
    repository, pushed, on_pull, sync, relay, automatic_pass, actor, editor
):
    pause()
    on_pull({"a": "ok"})
    automatic_pass()
    assert relay.writes == []
    assert "Comment on its pull request" in editor.get(reverse("gitea")).text
    accept(actor)
    sync()
    assert states(repository, pushed.new) == [("xceweb/default", "success")]


def test_changed_files_an_unpushed_commit_and_an_issue_s_number_send_nothing(repository, on_pull, sync, relay):
    on_pull({"a": "bad"}, is_dirty=True)
    on_pull({"a": "bad"}, "f" * 40, pr=repository.open_issue())
    sync()
    assert relay.writes == []


def test_the_gap_behind_a_shallow_clone_is_filled_from_gitea(repository, pushed, pull, on_pull, sync):
    keep(pushed.first, {"a": "bad"}, branch="main")
    on_pull({"a": "bad"}, commits={})
    sync()
    [status] = repository.statuses(pushed.new)
    assert (status["status"], status["description"]) == ("failure", "1 other failure")
    assert "which excuses no failure" in repository.comments(pull)[0]
    assert Commit.objects.get(sha=pushed.old).subject == "Old"


def test_filling_a_gap_is_bounded(on_pull, sync, monkeypatch):
    monkeypatch.setattr(gaps, "MOST_REQUESTS", 1)
    on_pull({"a": "ok"}, commits={})
    sync()
    assert Commit.objects.exclude(parents=None).count() == 50


def test_a_record_s_file_links_to_gitea(repository, actor, editor):
    bug = create_bug(actor, title="A crash", files=["src/sim.c (kill_job)"])
    assert f'/{repository.full_name}/src/branch/main/src/sim.c"' in editor.get(bug.get_absolute_url()).text


def test_without_gitea_the_worker_drops_what_has_waited_a_week(db, monkeypatch):
    keep("a" * 40, {"a": "ok"}, branch="topic")
    OutboxItem.objects.update(queued_at=timezone.now() - timedelta(days=8))
    recent = keep("b" * 40, {"a": "ok"}, variant="asan").build
    stop = threading.Event()
    # The worker lets go of the database when it has nothing more to do.
    monkeypatch.setattr(worker, "connection", SimpleNamespace(close=stop.set))
    monkeypatch.setattr(worker, "close_old_connections", lambda: None)
    worker.run_forever(stop)
    assert set(OutboxItem.objects.values_list("key", flat=True)) == {recent.pk}


def test_a_dry_run_lists_the_status_and_the_comment_that_wait(repository, pushed, pull, on_pull, sync, relay, cli):
    keep(pushed.main, {"one": "ok"}, branch="main")
    sync()
    relay.requests.clear()
    on_pull({"one": "wrong"})
    lines = cli("gitea_sync", "--dry-run").out.splitlines()
    steps = [line.partition(": ")[2] for line in lines if line.startswith(f"build {pushed.new[:7]}")]
    assert sorted(steps) == [
        f"would comment on pull request #{pull}",
        "would set xceweb/default to failure: 1 other failure",
    ]
    assert relay.writes == []
    sync()
    assert "would" not in cli("gitea_sync", "--dry-run").out
