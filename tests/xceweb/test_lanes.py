"""The order in which a process answers reads."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from xceweb import lanes


@pytest.mark.parametrize(("turn_seconds", "overtakes"), [(600, False), (0.01, True)])
def test_a_read_waits_for_earlier_ones_until_their_turn_is_over(monkeypatch, turn_seconds, overtakes):
    monkeypatch.setattr(lanes, "_TURN_SECONDS", turn_seconds)
    started, may_end = threading.Semaphore(0), threading.Event()

    def application(environ, start_response):
        if environ["PATH_INFO"] == "/slow":
            started.release()
            may_end.wait(60)
        return [environ["PATH_INFO"].encode()]

    server = lanes.Lanes(application, readers=8, writers=1)
    with ThreadPoolExecutor(8) as clients:

        def get(path):
            return clients.submit(server, {"REQUEST_METHOD": "GET", "PATH_INFO": path}, None)

        slow = [get("/slow") for _ in range(lanes._TURNS)]
        assert all(started.acquire(timeout=30) for _ in slow)
        quick = get("/quick")
        has_overtaken = not wait([quick], 30 if overtakes else 0.2).not_done
        may_end.set()
    assert has_overtaken is overtakes
    assert [each.result() for each in (*slow, quick)] == [[b"/slow"]] * len(slow) + [[b"/quick"]]
