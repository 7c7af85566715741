"""Programs that were not written for these tests."""

import os
import sys
from pathlib import Path

import pytest

from tests.support.programs import installed


def test_a_real_difference_between_two_versions_of_sqlite3_is_guarded(checkout):
    if not (library := os.environ.get("OLD_SQLITE_LIB")):
        pytest.skip("OLD_SQLITE_LIB does not name the libsqlite3.so.0 of SQLite 3.34")
    old = {"programs": {"db": {"exec": f"{Path(library).parents[1]}/bin/sqlite3 jobs.db"}}}
    new = {"db": {"exec": f"{installed('sqlite3')} jobs.db", "kind": "command"}}
    checkout.configure(programs=new, variants={"old": old})
    checkout.scenario(
        "drop-column",  # It came with 3.35.
        {"run": "", "stdin": "create table jobs (id, spare);\ninsert into jobs values (7, 'x');"},
        {"run": "'alter table jobs drop column spare'", "stderr": ""},
        {"run": "'select * from jobs'", "expect": "7"},
        program="db",
    )
    assert checkout.run().code == 0
    ran = checkout.run("--variant", "old")
    assert ran.code == 1
    assert '+ Error: near "drop": syntax error' in ran.out
    assert "+ 7|x" in ran.out


@pytest.mark.slow
def test_many_scenarios_at_once_each_reach_their_own_web_server(checkout):
    server = f"{sys.executable} -I -S -m http.server --bind 127.0.0.1 {{port}}"
    programs = {
        "web": {"exec": server, "kind": "service", "ready": "Serving HTTP"},
        "curl": {"exec": f"{installed('curl')} -sSf", "kind": "command"},
    }
    checkout.configure(programs=programs)
    for number in range(24):
        checkout.write(f"scenarios/{number}.txt", f"page {number}")
        found = {"run": f"127.0.0.1:{{port}}/{number}.txt", "expect": f"page {number}", "logs": ["200"]}
        absent = {"run": f"127.0.0.1:{{port}}/{number + 1}.txt", "exit": 22, "logs": ["code 404"]}
        checkout.scenario(f"s{number}", found, absent, services=["web"], program="curl", files=[f"{number}.txt"])
    assert "\n24 passed" in checkout.run("--jobs", 12).out


def test_a_statement_of_several_lines_is_typed_into_sqlite3(checkout):
    checkout.configure(exec=[installed("sqlite3"), "-init", os.devnull], prompt=["sqlite> ", "...> "], quit=".quit")
    checkout.scenario("one", {"run": "select 6", "expect": ""}, "  * 7", {"run": ";", "expect": "42"})
    assert checkout.run().code == 0


@pytest.mark.parametrize("flags", [["-I"], ["-I", "-S"]])
def test_a_block_is_typed_into_python(checkout, flags):
    checkout.configure(exec=[sys.executable, "-q", *flags], prompt=[">>> ", "... "])
    block = ["for n in (1, 2):", "    if n:", {"run": "        print(n * 21)", "expect": ""}]
    unended = {"run": "print('count=3', end='')", "expect": "count=3"}
    checkout.scenario("one", *block, {"run": "", "expect": "21\n42"}, unended, {"run": "n", "expect": "2"})
    assert checkout.run().code == 0
