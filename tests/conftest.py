import gc
import io
import os
import signal
from pathlib import Path
from textwrap import dedent
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from hypothesis import HealthCheck, settings

from scenarios.bugs.search import index
from scenarios.core.accounts import create_token
from scenarios.core.actor import Actor, Via
from scenarios.library.saving import save_scenario
from scenarios.ops.setup import install_bundled
from scenarios.readers.scenario_file import read_scenario
from tests.support.database import django_db_keepdb  # noqa: F401  # It overrides pytest-django's.
from tests.support.site import Site

pytest_plugins = ["tests.support.browser", "tests.support.gitea_fixtures", "tests.support.selection"]

# As in the `xceweb` command: the default scans Django's long-lived objects over and over.
gc.set_threshold(100_000)
# A shell's background job ignores Ctrl-C, and so would every program that a test starts in order to interrupt it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_search_index_left_behind(request):
    """After a test that commits, Django empties the models' tables, and the search index is not one of them."""
    marker = request.node.get_closest_marker("django_db")
    is_marked = marker is not None and marker.kwargs.get("transaction")
    if is_marked or {"transactional_db", "live_server"} & set(request.fixturenames):
        request.getfixturevalue("transactional_db")
        request.addfinalizer(index.clear)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "records").is_dir():
        pytest.skip("the reference material is not in ../shared")
    return folder


@pytest.fixture(scope="session")
def postgres_url():
    if not (url := os.environ.get("TEST_POSTGRES_URL") or os.environ.get("XCEWEB_DATABASE_URL")):
        pytest.skip("TEST_POSTGRES_URL names no PostgreSQL on which databases may be created")
    return url


@pytest.fixture
def actor():
    return Actor("editor", Via.PAGE)


@pytest.fixture
def account(db, django_user_model):
    """account("editor") is the user of that role, and account("editor", "second-editor") another."""

    def get(role, name=None):
        return django_user_model.objects.get_or_create(username=name or role, defaults={"role": role})[0]

    return get


@pytest.fixture
def client_as(account):
    def sign_in(role, name=None, **options):
        client = Client(**options)
        client.force_login(account(role, name))
        return client

    return sign_in


@pytest.fixture
def editor(client_as):
    return client_as("editor")


@pytest.fixture
def api(account):
    """A client with an editor's token."""
    return Client(headers={"Authorization": f"Bearer {create_token(account('editor'), 'tests')}"})


@pytest.fixture
def cli(db):
    """Run a command in this process, on the test database. The result has `code`, `out` and `err`."""

    def run(*arguments):
        out, err, code = io.StringIO(), io.StringIO(), 0
        try:
            call_command(*map(str, arguments), stdout=out, stderr=err)
        except CommandError as error:
            code = error.returncode
            err.write(str(error))
        return SimpleNamespace(code=code, out=out.getvalue(), err=err.getvalue())

    return run


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "site") as installation:
        yield installation


@pytest.fixture
def bundled(db):
    """The bundled scenarios and their bugs, as a new installation has them."""
    install_bundled()


@pytest.fixture
def stored(db):
    """stored(yaml_text) imports a scenario and returns its row."""
    return lambda text: save_scenario(read_scenario(dedent(text)), Actor("importer", Via.IMPORT)).scenario
