"""Writers take turns on either engine, and readers wait for none of them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import close_old_connections, connection, transaction

from scenarios.bugs.bulk import edit_many
from scenarios.bugs.editing import create_bug
from scenarios.bugs.models import Bug
from scenarios.cluster import Document, Step
from scenarios.core.transactions import atomic_from_first_write, commit_so_far
from scenarios.runs.running.keeping import Roster
from tests.support.history import CI, PASS
from tests.support.releases import Commits
from xceweb import one_writer

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def in_a_thread():
    def run(work):
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        yield lambda work: pool.submit(run, work)


def file_bug(title="Hangs", **fields):
    return create_bug(CI, title=title, **fields)


def test_what_a_transaction_reads_stays_true_without_a_row_lock(in_a_thread):
    file_bug()
    Bug.objects.update(occurrences=0)

    def count_ten():
        for _ in range(10):
            with transaction.atomic():
                Bug.objects.update(occurrences=Bug.objects.get().occurrences + 1)

    for counting in [in_a_thread(count_ten) for _ in range(4)]:
        counting.result()
    assert Bug.objects.get().occurrences == 40


def test_a_lone_write_waits_for_a_transaction_and_a_read_does_not(in_a_thread):
    file_bug()
    with transaction.atomic():
        writing = in_a_thread(lambda: Bug.objects.update(title="Later"))
        assert in_a_thread(Bug.objects.count).result(30) == 1
        with pytest.raises(TimeoutError):
            writing.result(0.2)
    assert writing.result(30) == 1


def test_readers_pause_for_a_transaction_but_only_so_long_in_a_request(in_a_thread, monkeypatch):
    monkeypatch.setattr(one_writer._RightOfWay, "_SECONDS", 600)
    monkeypatch.setattr(one_writer, "_PAUSE_SECONDS_A_REQUEST", 0.3)

    def read_in_a_request():
        close_old_connections()
        return [Bug.objects.count() for _ in range(200)]

    with transaction.atomic():
        reading = in_a_thread(read_in_a_request)
        with pytest.raises(TimeoutError):
            reading.result(0.2)
        assert reading.result(30) == [0] * 200


def test_a_request_holds_others_up_only_from_its_first_write_until_it_commits(in_a_thread):
    with pytest.raises(KeyError), atomic_from_first_write():
        assert Bug.objects.count() == 0
        in_a_thread(lambda: file_bug("Before")).result(30)
        file_bug("Committed")
        assert in_a_thread(Bug.objects.count).result(30) == 1
        commit_so_far()
        in_a_thread(lambda: file_bug("Between")).result(30)
        with transaction.atomic():
            file_bug("Rolled back")
            commit_so_far()
        raise KeyError
    assert [bug.title for bug in Bug.objects.order_by("pk")] == ["Before", "Committed", "Between"]


@pytest.mark.slow
def test_suites_beside_bulk_edits_of_lower_and_higher_bugs_do_not_deadlock(in_a_thread):
    bugs = [file_bug(public_id=f"b-{number}", status="fixed") for number in range(12)]
    guard = Document("guard", bugs=tuple(bug.public_id for bug in bugs[6:]), steps=(Step("info slots", "used=0\n"),))
    commits, together = Commits(), threading.Barrier(2, timeout=60)

    def send_suites():
        for number in range(12):
            together.wait()
            commits.play(f"c{number}", PASS, document=guard, roster=Roster(["guard"]))

    def edit_in_bulk():
        for number in range(12):
            together.wait()
            edit_many([bugs[0].pk, bugs[11].pk], "add-tags", f"tag-{number}", CI)

    for work in [in_a_thread(send_suites), in_a_thread(edit_in_bulk)]:
        work.result()
    assert [len(Bug.objects.get(pk=bug.pk).tags) for bug in (bugs[0], bugs[11])] == [12, 12]
