"""Start each SQLite session from a copy of a migrated database, since migrating takes seconds."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import django
import pytest
from django.db import connection
from filelock import FileLock

from tests.support.site import ROOT


def migrated_database(cache):
    """Return a file that today's migrations have made, making it first if they have changed."""
    sources = [path.read_bytes() for path in sorted((ROOT / "scenarios" / "migrations").glob("*.py"))]
    digest = hashlib.sha256(b"".join([*sources, (ROOT / "uv.lock").read_bytes(), django.__version__.encode()]))
    file = cache / f"{digest.hexdigest()}.sqlite3"
    with FileLock(cache / "lock"), tempfile.TemporaryDirectory(dir=cache) as folder:
        if not file.exists():
            env = os.environ | {"XCEWEB_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "xceweb.settings"}
            subprocess.run([sys.executable, "-m", "django", "migrate", "--verbosity=0"], env=env, cwd=ROOT, check=True)
            (Path(folder) / "xceweb.sqlite3").rename(file)
    return file


@pytest.fixture(scope="session")
def django_db_keepdb(pytestconfig, django_db_modify_db_settings):
    """Put the copy where pytest-django looks for its test database, and have it keep that."""
    if connection.vendor != "sqlite":
        return False
    shutil.copy(migrated_database(pytestconfig.cache.mkdir("databases")), connection.settings_dict["TEST"]["NAME"])
    return True
