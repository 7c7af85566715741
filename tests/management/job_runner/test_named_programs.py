"""Try it on a project that has a command and its service, and no default program."""

import sys
from pathlib import Path

import pytest

from tests.support.git import Repository
from tests.support.runners import Farm, needs_bubblewrap
from tests.support.site import Site

pytestmark = [pytest.mark.slow, needs_bubblewrap]
PROJECT = f"""
make = "true"

[programs.web]
exec = "{Path(sys.executable).resolve()} -u -m http.server --bind 127.0.0.1 {{port}}"
kind = "service"
ready = "Serving"

[programs.get]
exec = "curl --silent --output /dev/null --write-out %{{http_code}} http://127.0.0.1:{{port}}/"
kind = "command"
"""


def test_a_console_with_no_scenario_is_saved_with_its_program_and_service(tmp_path):
    clone = Repository.create(tmp_path / "clone")
    (clone.path / "xceweb.toml").write_text(PROJECT)
    clone.commit()
    with Site(tmp_path / "site") as site:
        farm = Farm(site, clone.path)
        farm.start_runner()
        console = farm.console()
        assert farm.printed(console, "--head") == "200"
        assert '<span class="prompt">get&gt;</span>' in farm.api.get(farm.job(console)["url"]).text
        [run] = farm.ended(farm.post(f"/jobs/{console}/scenario")["id"])["runs"]
        assert farm.api.get(f"/runs/{run}").json()["verdict"] == "passed"
