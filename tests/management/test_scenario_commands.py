import pytest

from scenarios.library.models.scenarios import Scenario
from tests.support.clusters import SAMPLE


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "sample.yaml"
    path.write_text(SAMPLE)
    return path


def test_show_prints_a_stored_scenario(cli, bundled):
    out = cli("show", "bug-1800", "info worker pc13v", "--revision", "before-1800").out
    assert "  resource mem: value=20684476416.00 used=87960930222080.00\n" in out
    assert "  resource maxmem: value=33182072832.000000 (30.90 GB)\n" in out


def test_show_prints_a_file_without_a_database(site, file):
    assert "  resource maxmem: value=900.00 MB\n" in site.ok("show", file, "info worker pc9v", "--units", "human")
    assert not list(site.folder.rglob("*.sqlite3"))


def test_export_then_import_gives_the_same_bytes(cli, file):
    assert cli("import_scenario", file).out == "sample: created (version 1; workers: 2, resources: 10)\n"
    file.write_text(exported := cli("export_scenario", "sample").out)
    assert "unchanged" in cli("import_scenario", file).out
    cli("import_scenario", file, "--slug", "twin")
    assert cli("export_scenario", "twin").out == exported.replace("slug: sample", "slug: twin")


def test_a_bad_file_does_not_stop_a_good_one(cli, file, tmp_path):
    result = cli("import_scenario", tmp_path / "absent.yaml", file)
    assert (result.code, Scenario.objects.count()) == (1, 1)
    assert "absent.yaml: cannot be read" in result.err


def test_a_refused_file_changes_nothing(cli, file):
    cli("import_scenario", file)
    file.write_text(SAMPLE.replace("cpus: 16", "cpus: 99").replace("900 MB", "much"))
    assert cli("import_scenario", file).code == 2
    assert "cpus: 16" in cli("export_scenario", "sample").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shwo"], "did you mean 'show'?"),
        (["show", "nothing", "info worker all"], "there is no scenario 'nothing'"),
        (["show", "bug-1800", "info job 7"], "cannot be shown"),
        (["show", "bug-1800", "trace all", "--units", "metric"], "invalid choice"),
        (["create_token", "nobody"], "there is no account 'nobody'"),
        (["serve", "--host", "0.0.0.0"], "Set XCEWEB_BASE_URL"),
        (["backup", "out.zip"], "no database to back up"),
    ],
)
def test_a_wrong_call_exits_2_without_a_traceback(site, arguments, message):
    if arguments[0] != "backup":  # Its fault is that there is no database.
        site.install()
    result = site.run(*arguments, timeout=120)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("name", ["XCEWEB_BASE_URL", "XCEWEB_DATABASE_URL"])
def test_a_malformed_setting_is_named(site, name):
    site.env[name] = "nonsense"
    result = site.run("init")
    assert result.returncode == 2
    assert result.stderr.startswith(f"xceweb: {name} must look like")


def test_a_token_from_the_command_line_works(cli, account, client):
    account("editor")
    headers = {"Authorization": f"Bearer {cli('create_token', 'editor').out.strip()}"}
    assert client.put("/api/v1/scenarios/s", SAMPLE, "text/plain", headers=headers).status_code == 200


def test_a_file_is_exported_as_utf8_in_any_locale(site, file):
    file.write_text(SAMPLE.replace("X86_64", "队列"))
    site.install()
    site.env |= {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    site.ok("import_scenario", file)
    assert 'type: "队列"' in site.ok("export_scenario", "sample")


def test_a_files_name_alone_never_replaces_another_scenario(cli, bundled, tmp_path):
    for name in ("bug-1800.txt", "mine.txt"):
        (tmp_path / name).write_text("(sim) info job 7\n  slug: a\n(sim) ")
    assert "bug-1800-2: created" in cli("import_scenario", tmp_path / "bug-1800.txt").out
    assert [cli("import_scenario", tmp_path / "mine.txt").out.split()[1] for _ in range(2)] == ["created", "unchanged"]
    assert "updated" in cli("import_scenario", tmp_path / "bug-1800.txt", "--slug", "bug-1800").out
