"""The real settings, on a data folder of their own. Only XCEWEB_DATABASE_URL is taken from outside."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("XCEWEB_") and name != "XCEWEB_DATABASE_URL"]:
    del os.environ[name]
os.environ["XCEWEB_DATA_DIR"] = tempfile.mkdtemp(prefix="xceweb-tests-")
atexit.register(shutil.rmtree, os.environ["XCEWEB_DATA_DIR"], ignore_errors=True)
# Playwright keeps an event loop in the tests' thread.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"

from xceweb.settings import *  # noqa: E402, F403
from xceweb.settings import DATA_DIR, DATABASES  # noqa: E402

# Most tests read pages without signing in. Those in xceweb/test_visitors.py and trust/ switch this off.
PUBLIC_READ = True
# Look for a static file when it is asked for. Otherwise each new test client lists them all.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
DATABASES["default"]["CONN_MAX_AGE"] = 0
