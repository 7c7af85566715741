"""The manual names everything, and its examples are true."""

import re
import shlex

import pytest
from django.core.management import get_commands, load_command_class

from scenarios.readers.scenario_file import read_scenario
from scenarios.records.markdown import read_markdown
from scenarios.runner.project import read_project
from tests.support.site import ROOT
from xceweb.cli import COMMANDS

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]}
REFERENCE = PAGES[ROOT / "docs" / "reference/commands.md"]
OURS = sorted(name for name, app in get_commands().items() if app == "scenarios")


@pytest.mark.parametrize("name", OURS)
def test_every_command_is_in_the_reference_with_its_options(name):
    row = re.search(rf"^\| `{name}\b.*?`", REFERENCE, re.MULTILINE)[0]
    if name != "runserver":
        usage = load_command_class("scenarios", name).create_parser("xceweb", name).format_usage()
        assert set(re.findall(r"--[\w-]+", usage)) == set(re.findall(r"--[\w-]+", row))
        assert name in COMMANDS


def test_every_setting_is_in_the_reference_and_no_other():
    source = "".join(path.read_text() for package in ("xceweb", "scenarios") for path in (ROOT / package).rglob("*.py"))
    assert set(re.findall(r'"(XCEWEB_\w+)"', source)) == set(re.findall(r"XCEWEB_\w+", REFERENCE))


def test_the_readme_lists_every_page():
    unlisted = [path.name for path in PAGES if f"({path.relative_to(ROOT)})" not in PAGES[ROOT / "README.md"]]
    assert unlisted == ["README.md"]


def anchors_of(page):
    """A heading's anchor is in lower case, without punctuation."""
    headings = re.findall(r"^#+ (.*)", page, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[path]):
        linked = (path.parent / target).resolve() if target else path
        assert linked.exists(), target
        if anchor:
            assert anchor in anchors_of(PAGES[linked]), f"{target}#{anchor}"


def test_the_sample_output_is_what_is_printed(cli, bundled):
    samples = re.findall(r"```\n\$ xceweb (.*?)\n(.*?)```", PAGES[ROOT / "docs" / "reference/rendering.md"], re.DOTALL)
    assert len(samples) == 2
    for command, output in samples:
        assert cli(*shlex.split(command)).out == output


def test_the_sample_scenario_file_is_read():
    text = re.search(r"```yaml\n(.*?)```", PAGES[ROOT / "docs" / "reference/scenario-file.md"], re.DOTALL)[1]
    assert read_scenario(text).cluster.worker("io01").values["rack"].text == "0042"


def samples_for_setting_up(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[ROOT / "docs/guide/setting-up.md"], re.DOTALL)


def test_the_guides_project_has_a_command_that_brings_its_service(tmp_path):
    (tmp_path / "xceweb.toml").write_text("".join(samples_for_setting_up("toml")))
    (tmp_path / "build").mkdir()
    for program in ("xcecli", "controller"):
        (tmp_path / "build" / program).touch(0o755)
    assert read_project(tmp_path / "xceweb.toml").launch().services_beside("cli") == ["controller"]


def test_the_guides_record_is_read():
    [text] = samples_for_setting_up("markdown")
    record = read_markdown(text, "bug-12.md")
    assert (record.id, record.values["title"], record.warnings) == ("bug-12", "A killed job keeps its slots", [])
