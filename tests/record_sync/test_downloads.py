"""Downloading many records."""

import io
import zipfile
from dataclasses import replace

from django.db import connection
from django.test.utils import CaptureQueriesContext

from scenarios.bugs.models import Bug
from tests.support.captures import sign
from tests.support.history import FAIL, LEAK, PASS, send_name

pytest_plugins = ["tests.support.records"]


def test_a_zip_of_regressed_bugs_takes_as_many_queries_as_one_of_them(folder, api):
    names = [f"bug-{number}" for number in range(1, 6)]
    for name in names:
        folder.add(name, title="Single report" if name == "bug-1" else f"Report {name}")
    folder.load()
    guard = replace(LEAK, bugs=tuple(names))
    passed = send_name("b1", PASS, document=guard)
    for name in names:
        sign(passed, bug=name, reason="No old build is left.")
    send_name("b2", FAIL, document=guard)
    assert Bug.objects.filter(verification="regressed").count() == 5

    def download(query):
        with CaptureQueriesContext(connection) as queries:
            archive = zipfile.ZipFile(io.BytesIO(api.get("/api/v1/records.zip", {"q": query}).content))
        return len(queries), [b"**regressed** on build b2" in archive.read(name) for name in archive.namelist()]

    count, regressed = download("single")
    assert regressed == [True]
    assert download("report") == (count, [True] * 5)
