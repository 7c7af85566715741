"""Write this release's folder."""

import sqlite3
import subprocess
import tempfile
import zipfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.support.site import ROOT, Site
from tests.support.team_work import add_team_work


def main():
    (release := Path(__file__).resolve().parent / version("xceweb")).mkdir()
    with tempfile.TemporaryDirectory() as folder, Site(folder, postgres="") as site:
        add_team_work(site, site.fill())
        subprocess.run(
            [*site.command, "prove", "example-1", "--store"], cwd=site.folder / "example", env=site.env, check=True
        )
        site.ok("import_scenario", ROOT / "scenarios/example/project/scenarios/drain-shows-in-cli.yaml")
        (release / "programs.yaml").write_text(site.ok("export_scenario", "drain-shows-in-cli"))
        site.ok("backup", release / "backup.zip")
        (release / "scenario.yaml").write_text(site.ok("export_scenario", "sample"))
        (release / "steps.yaml").write_text(site.ok("export_scenario", "leak-on-kill"))
        with closing(sqlite3.connect(site.folder / "data" / "xceweb.sqlite3")) as database:
            database.execute("VACUUM INTO ?", [str(site.folder / "copy")])
        with zipfile.ZipFile(release / "database.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(site.folder / "copy", "xceweb.sqlite3")


if __name__ == "__main__":
    main()
