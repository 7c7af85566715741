"""docs/guide/tutorial.md, followed from top to bottom against a real server.

In a `console` block, `$ ` starts a command, `# exit N` gives an exit code other than 0, and `...` stands for any text.
In the prose, an address is followed by "and press **BUTTON**", "says **TEXT**" or "lists **TEXT**".
"""

import os
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.html_forms import Form
from tests.support.programs import installed
from tests.support.site import ROOT, signed_in

TUTORIAL = (ROOT / "docs" / "guide/tutorial.md").read_text()
ADDRESS = "http://127.0.0.1:8000"
ACTION = re.compile(
    r"```console\n(?P<console>.*?)```"
    r"|<(?P<address>http\S+)>\s+(?:still\s+)?(?P<verb>and press|says|lists)\s+\*\*(?P<text>.+?)\*\*",
    re.DOTALL,
)


def is_shown(output, shown):
    """Whether the page shows this output: all of it, but for each `...`."""
    pattern = ""
    for line in shown.splitlines():
        if line == "...":
            pattern += r"(?:.*\n)*?"
        else:
            pattern += ".*".join(map(re.escape, line.split("..."))) + r"\n"
    return re.fullmatch(pattern, output) is not None


class Terminal:
    def __init__(self, site):
        self.folder = site.folder
        self.env = {name: value for name, value in site.env.items() if not name.startswith(("GIT", "FORCE_COLOR"))}
        self.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env["GIT_CONFIG_GLOBAL"] = str(site.folder / "gitconfig")
        (site.folder / "gitconfig").write_text("[user]\nname = Ann\nemail = ann@example.org\n")
        # Under `make test`, the example's make would take itself for a part of ours.
        for name in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS"):
            self.env.pop(name, None)

    def follow(self, console):
        for entry in re.split(r"^\$ ", console, flags=re.MULTILINE)[1:]:
            command, _, shown = entry.partition("\n")
            if command.startswith("cd "):
                self.folder /= command.removeprefix("cd ")
            else:
                self.check(command, shown)

    def check(self, command, shown):
        result = subprocess.run(
            ["bash", "-c", command],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        exit_code = command.partition("# exit ")[2] or "0"
        assert result.returncode == int(exit_code), f"$ {command}\n{result.stdout}"
        assert is_shown(result.stdout, shown), f"$ {command}\n{result.stdout}\nThe page shows:\n{shown}"


def press(browser, page, button):
    # `Form` reads a response of Django's test client.
    request = SimpleNamespace(get_full_path=lambda: str(page.url))
    form = Form(SimpleNamespace(client=browser, wsgi_request=request, text=" ".join(page.text.split())), button)
    answer = browser.post(form.action, data=form.fields)
    assert answer.status_code in (302, 303), answer.text


def test_the_tutorial_does_what_it_says(site):
    for program in ("cc", "make", "git"):
        installed(program)
    site.account()
    url = site.serve("--workers", 1)
    terminal = Terminal(site)

    with closing(signed_in(url)) as browser:
        for action in ACTION.finditer(TUTORIAL.replace(ADDRESS, url)):
            if action["console"]:
                terminal.follow(action["console"])
                continue
            page = browser.get(action["address"])
            assert page.status_code == 200, action[0]
            if action["verb"] == "and press":
                press(browser, page, action["text"])
            else:
                assert action["text"] in page.text, action[0]

        assert "example-2" in browser.get("/bugs/?q=verification:verified").text


def test_no_command_or_address_of_the_tutorial_is_passed_over():
    rest = ACTION.sub("", TUTORIAL)
    assert re.findall(r"^\$ .*|<http\S+", rest, re.MULTILINE) == []


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        ("a 1\nb\n", True),
        ("a ...\n...\nb\n", True),
        ("...\n", True),
        ("a ...\n", False),
        ("...\nc\n", False),
        ("", False),
    ],
)
def test_only_dots_stand_for_other_output(shown, expected):
    assert is_shown("a 1\nb\n", shown) is expected
