"""The console in Chromium, with a real server, runner and sandbox."""

import re
import shutil

import psutil
import pytest
from playwright.sync_api import expect

from scenarios.example import write_example
from tests.support.browser import TIMEOUT_MS, serious_findings
from tests.support.git import Repository
from tests.support.programs import repl
from tests.support.runners import Farm, needs_bubblewrap
from tests.support.site import PASSWORD, wait_until

pytestmark = needs_bubblewrap


@pytest.fixture
def visit(browser):
    """visit(farm) is a page on which the editor has signed in. A script that fails fails the test."""
    context, errors = browser.new_context(viewport={"width": 1280, "height": 900}), []
    context.set_default_timeout(3 * TIMEOUT_MS)

    def sign_in(farm):
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(f"{farm.url}/accounts/login/")
        page.fill("[name=login]", "editor")
        page.fill("[name=password]", PASSWORD)
        page.press("[name=password]", "Enter")
        expect(page.locator("#inbox-link")).to_be_visible()
        return page

    yield sign_in
    context.close()
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def type_in(page, *lines):
    for line in lines:
        page.get_by_label("Command").fill(line)
        page.keyboard.press("Enter")


def test_from_a_report_to_a_sign_off_and_a_merged_scenario_with_no_terminal(gitea_site, repository, visit, tmp_path):
    write_example(tmp_path / "clone")
    clone = Repository(tmp_path / "clone")
    clone.git("remote", "add", "origin", repository.git_url)
    clone.git("push", "--force", "--tags", "origin", "main")
    repository.wait_for_first_push()
    gitea_site.env["XCEWEB_GITEA_TOKEN"] = repository.server.code_token
    farm = Farm(gitea_site, clone.path)
    gitea_site.ok("import_bugs", clone.path / "bugs")
    farm.start_runner()
    page = visit(farm)

    page.goto(f"{farm.url}/bugs/example-2/")
    press(page, "Try it")
    expect(page.locator("#console-builds > div")).to_contain_text(["Before the fix", "With the fix"])
    # The report's own first command is offered, and the rest are typed ahead of the builds.
    page.get_by_role("button", name=re.compile("Step 1 of 4.*submit 1 slots=2")).click()
    type_in(page, "step", "step", "kill 1", "info worker n1")
    look = page.locator("#line-5")
    expect(look.locator("tr.changed .usage")).to_have_text(["50%", "0%"], timeout=3 * TIMEOUT_MS)
    expect(look.locator("del").first).to_have_text("2.00")
    expect(page.locator("#line-3")).to_contain_text("time 2")
    assert serious_findings(page) == []

    page.reload()
    for _ in range(2):
        page.get_by_label("Command").press("ArrowUp")
    expect(page.get_by_label("Command")).to_have_value("kill 1")
    page.locator("#line-3").get_by_label("Keep").uncheck()
    press(page, "Save as a scenario")
    expect(page.locator("#job .list .chip").first).to_have_text("failed")
    saved = page.url
    press(page, "Sign off as verified")
    expect(page.get_by_text("example-2 is signed off as verified")).to_be_visible()

    page.goto(saved)
    press(page, "Propose to git")
    expect(page.get_by_text("waits to be merged")).to_be_visible()
    [pull] = repository.api("GET", "/pulls")
    repository.merge(pull["number"], "merge")
    clone.git("pull", "origin", "main")
    [merged] = clone.path.glob("scenarios/**/a-killed-job-keeps-its-slots.yaml")
    assert merged.read_text().count("run: step") == 1
    gitea_site.folder = clone.path
    gitea_site.ok("run", merged, "--store", "--branch", "main")  # As CI does after the merge.
    assert farm.api.get("/bugs/example-2").json()["verification"] == "verified"


def test_a_password_is_hidden_as_it_is_typed_and_is_left_nowhere(site, visit, tmp_path):
    clone = Repository.create(tmp_path / "clone")
    shutil.copy(repl(), clone.path)
    (clone.path / "xceweb.toml").write_text('exec = "./repl"\nenv = {SCENARIO_PASSWORD = "hunter2"}\n')
    clone.commit()
    farm = Farm(site, clone.path)
    farm.start_runner()
    page = visit(farm)
    page.goto(f"{farm.url}/jobs/{farm.console()}/")
    field = page.get_by_label("Command")

    type_in(page, "login")
    expect(field).to_have_attribute("type", "password")
    type_in(page, "hunter2")
    expect(page.locator("#line-2")).to_contain_text("welcome")
    expect(field).to_have_attribute("type", "text")
    page.keyboard.press("ArrowUp")
    expect(field).to_have_value("{secret.SCENARIO_PASSWORD}")
    assert "hunter2" not in page.content()

    press(page, "Save as a scenario")
    expect(page.locator("#job .list .chip")).to_have_text(["passed"], timeout=3 * TIMEOUT_MS)
    kept = [site.log, farm.log, *(path for path in (site.folder / "data").rglob("*") if path.is_file())]
    assert [path for path in kept if b"hunter2" in path.read_bytes()] == []


@pytest.fixture
def slow_farm(site, tmp_path):
    """A farm whose builds each add a line to `builds`, and then wait for `gate`. Its program is a shell."""
    clone = Repository.create(tmp_path / "clone")
    make = f"echo $$ >> {tmp_path}/builds; echo compiling; until [ -e {tmp_path}/gate ]; do sleep 0.1; done"
    (clone.path / "xceweb.toml").write_text(f'make = "{make}"\nexec = "sh"\nprompt = "> "\nenv = {{PS1 = "> "}}\n')
    clone.commit()
    farm = Farm(site, clone.path)
    farm.gate, farm.builds = tmp_path / "gate", tmp_path / "builds"
    farm.put_scenario("echo", "format: 2\nslug: echo\nsteps:\n  - {run: echo hello, expect: hello}\n")
    farm.start_runner()
    yield farm
    farm.gate.touch()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def kill_the_runner(farm):
    """kill -9, and wait until all that it had started has ended by itself."""
    started = psutil.Process(farm.runner.pid).children(recursive=True)
    assert started
    farm.site.kill(farm.runner)
    wait_until(lambda: all(map(is_gone, started)), "the runner's processes to end", seconds=30)


def test_killing_the_runner_and_then_the_server_in_a_build_and_in_a_console(slow_farm, visit):
    farm, page = slow_farm, visit(slow_farm)
    away = page.get_by_text("The server is not answering")

    page.goto(f"{farm.url}/scenarios/echo/")
    press(page, "Run")
    expect(page.get_by_role("log")).to_contain_text("compiling")
    kill_the_runner(farm)
    farm.start_runner()
    expect(page.get_by_text("second attempt, since its first runner stopped")).to_be_visible()
    expect(page.get_by_role("log")).to_contain_text("compiling")
    farm.site.kill(farm.site.server)
    expect(away).to_be_visible()
    farm.gate.touch()  # So the job ends while nobody can be told.
    farm.serve()
    expect(page.locator("#job .list .chip")).to_have_text(["passed"])
    expect(away).to_be_hidden()
    assert len(farm.builds.read_text().split()) == 2
    assert farm.api.get("/runs").json()["count"] == 1

    page.goto(f"{farm.url}/scenarios/echo/")
    press(page, "Try it")
    type_in(page, "n=$((n + 1)); echo count $n")
    expect(page.locator("#line-1 .after")).to_have_text("count 1")
    farm.site.kill(farm.site.server)
    type_in(page, "n=$((n + 1)); echo count $n")
    expect(away).to_be_visible()
    farm.serve()
    page.get_by_label("Command").press("Enter")  # The line that did not get through is still there.
    expect(page.locator("#line-2 .after")).to_have_text("count 2")
    kill_the_runner(farm)
    farm.start_runner()
    expect(page.get_by_text("stopped, and the programs ended with it")).to_be_visible()
    press(page, "Start again")
    expect(page.locator("#console-actions")).to_contain_text("live")
    expect(page.locator(".turn .after")).to_contain_text(["count 1", "count 2"])
