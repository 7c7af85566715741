"""Signing in through the real Gitea, in Chromium, to a real `xceweb serve` under a sub-path."""

import time
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import parse_qs, urlencode, urlsplit

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.gitea import PASSWORD
from tests.support.site import free_port
from xceweb.gitea_login import provider_settings


@pytest.mark.parametrize("given", [("", "id", "secret"), (" / ", "id", "secret"), ("http://127.0.0.1", "", "s")])
def test_the_provider_is_never_set_up_without_an_address_and_credentials(given):
    assert provider_settings(*given) == {}


def test_without_the_settings_there_is_no_button_and_no_route(client, db):
    assert "Sign in with Gitea" not in client.get("/accounts/login/").text
    assert client.post("/accounts/gitea/login/").status_code == 404


def sign_in_to_gitea(page, name):
    page.locator("#user_name").fill(name)
    page.locator("#password").fill(PASSWORD)
    page.locator("#password").press("Enter")


@pytest.fixture
def with_repository():
    return True


@pytest.fixture
def served(gitea_server, site, with_repository):
    """A site whose repository is private, and which is registered with Gitea."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/xce"
    callback = f"{url}/accounts/gitea/login/callback/"
    application = gitea_server.api(
        "POST",
        "/user/applications/oauth2",
        json={"name": "xceweb", "redirect_uris": [callback], "confidential_client": True},
    )
    repository = gitea_server.new_repository()
    site.env |= {
        "XCEWEB_BASE_URL": url,
        "XCEWEB_GITEA_URL": gitea_server.url,
        "XCEWEB_GITEA_REPO": repository.full_name,
        "XCEWEB_GITEA_CLIENT_ID": application["client_id"],
        "XCEWEB_GITEA_CLIENT_SECRET": application["client_secret"],
    }
    name = gitea_server.new_user("namesake")
    site.account(name, role="admin", password=PASSWORD)
    if not with_repository:
        del site.env["XCEWEB_GITEA_REPO"]
    site.serve("--workers", 1, port=port)
    return SimpleNamespace(url=url, callback=callback, application=application, repository=repository, admin=name)


class Visitor:
    """Someone with a browser of their own, and the login `name` in Gitea."""

    def __init__(self, context, url, name):
        self.context, self.page, self.url, self.name = context, context.new_page(), url, name
        self.is_known_to_gitea = False

    def authorize(self):
        if not self.is_known_to_gitea:
            sign_in_to_gitea(self.page, self.name)
            self.page.locator("#authorize-app").click()
        self.is_known_to_gitea = True

    def press_sign_in_with_gitea(self):
        self.context.clear_cookies(name="xceweb_session")
        self.page.goto(f"{self.url}/accounts/login/?next=/xce/bugs/")
        self.page.get_by_role("button", name="Sign in with Gitea").click()

    def come_from_gitea(self):
        self.press_sign_in_with_gitea()
        self.authorize()

    def sign_in_with_password(self, path):
        self.context.clear_cookies(name="xceweb_session")
        self.page.goto(f"{self.url}/accounts/login/?next=/xce{path}")
        self.page.get_by_label("Username").fill(self.name)
        self.page.get_by_label("Password").fill(PASSWORD)
        self.page.get_by_role("button", name="Sign in", exact=True).click()

    def is_signed_in(self):
        expect(self.page.locator(".top-account summary")).to_have_text(self.name)

    def is_refused(self, words):
        expect(self.page.get_by_text(words)).to_be_visible()
        assert "/accounts/login/" in self.page.goto(f"{self.url}/bugs/").url

    @property
    def hours_left(self):
        [cookie] = [each for each in self.context.cookies() if each["name"] == "xceweb_session"]
        return round((cookie["expires"] - time.time()) / 3600)


@pytest.fixture
def visitor(browser, served):
    with ExitStack() as contexts:
        yield lambda name: Visitor(contexts.enter_context(browser.new_context()), served.url, name)


def test_access_is_checked_at_each_sign_in_which_lasts_a_day(gitea_server, served, visitor):
    leaver, admin = visitor(gitea_server.new_user("leaver")), visitor(served.admin)
    leaver.come_from_gitea()
    leaver.is_refused("cannot read the team's repository")
    served.repository.grant(leaver.name, "read")
    leaver.come_from_gitea()
    leaver.is_signed_in()
    assert leaver.hours_left == 24
    assert leaver.page.goto(f"{served.url}/bugs/new/").status == 403

    # A password would get round the check, and without one this login is the only way in.
    leaver.page.goto(f"{served.url}/accounts/password/set/")
    expect(leaver.page.get_by_text("For a password as well, ask an admin")).to_be_visible()
    leaver.page.get_by_label(f"Disconnect {leaver.name}").click()
    expect(leaver.page.get_by_text("That is your only way to sign in")).to_be_visible()

    served.repository.api("DELETE", f"/collaborators/{leaver.name}")
    leaver.come_from_gitea()
    leaver.is_refused("cannot read the team's repository")

    served.repository.grant(leaver.name, "read")
    admin.sign_in_with_password("/accounts/people/")
    admin.page.get_by_label(f"Disconnect {leaver.name}").click()
    expect(admin.page.get_by_text("It had no other way in, so it is switched off")).to_be_visible()
    assert admin.hours_left > 24
    leaver.come_from_gitea()
    leaver.is_refused("This account is switched off")
    admin.page.reload()
    expect(admin.page.locator(".person", has_text=leaver.name)).to_have_count(1)


def test_someone_who_was_invited_gets_no_second_account_and_connects_the_first(gitea_server, served, visitor, site):
    rita, renamed = visitor(served.admin), visitor(gitea_server.new_user("renamed"))
    site.python(
        f"from scenarios.core.models.accounts import User; User.objects.update(email='{renamed.name}@example.invalid')"
    )
    for each in (rita, renamed):
        served.repository.grant(each.name, "write")
        each.come_from_gitea()
        each.is_refused("press Connect your Gitea account")

    rita.sign_in_with_password("/accounts/")
    rita.page.get_by_role("link", name="Connect your Gitea account").click()
    rita.page.get_by_role("button", name="Continue to Gitea").click()
    rita.page.wait_for_url(f"{served.url}/")
    rita.come_from_gitea()
    rita.is_signed_in()
    rita.page.goto(f"{served.url}/accounts/people/")
    expect(rita.page.locator(".person")).to_have_count(1)
    expect(rita.page.locator(".person")).to_contain_text(f"Connected to {rita.name} in Gitea")

    rita.page.goto(f"{served.url}/accounts/")
    rita.page.get_by_label(f"Disconnect {rita.name}").click()
    expect(rita.page.get_by_role("link", name="Connect your Gitea account")).to_be_visible()
    rita.come_from_gitea()
    rita.is_refused("press Connect your Gitea account")


def test_a_second_account_from_an_earlier_release_can_be_given_up(gitea_server, served, visitor, site):
    rita = visitor(served.admin)
    served.repository.grant(rita.name, "read")
    site.python(
        "from scenarios.core.models.accounts import User; second = User.objects.create_user('rita-2'); "
        f"second.socialaccount_set.create(provider='gitea', uid={gitea_server.api('GET', f'/users/{rita.name}')['id']})"
    )
    rita.sign_in_with_password("/accounts/gitea/login/%3Fprocess=connect")
    rita.page.get_by_role("button", name="Continue to Gitea").click()
    rita.authorize()
    expect(rita.page.get_by_text("so it is switched off")).to_be_visible()
    rita.come_from_gitea()
    rita.is_signed_in()


def test_the_same_id_on_another_gitea_opens_nobodys_account(gitea_server, served, visitor, site):
    stranger = visitor(gitea_server.new_user("stranger"))
    served.repository.grant(stranger.name, "read")
    number = gitea_server.api("GET", f"/users/{stranger.name}")["id"]
    on_the_old_gitea = {"id": number, "login": served.admin, "created": "2020-01-01T09:00:00+01:00"}
    site.python(
        "from scenarios.core.models.accounts import User; "
        f"User.objects.get().socialaccount_set.create(provider='gitea', uid={number}, extra_data={on_the_old_gitea})"
    )
    for _ in range(2):  # The first try must not store the stranger's profile in its place.
        stranger.come_from_gitea()
        stranger.is_refused("connected to someone of another Gitea")


def test_the_grant_can_be_declined_cannot_write_and_is_renewed_if_too_narrow(gitea_server, served, visitor):
    ann, early = visitor(gitea_server.new_user("ann")), visitor(gitea_server.new_user("early"))
    for each in (ann, early):
        served.repository.grant(each.name, "write")
    ann.press_sign_in_with_gitea()
    sign_in_to_gitea(ann.page, ann.name)
    ann.page.locator("button[name=granted][value=false]").click()
    ann.is_refused("access was not granted there")

    ann.press_sign_in_with_gitea()
    ann.page.locator("#authorize-app").wait_for()
    asked = parse_qs(urlsplit(ann.page.url).query)
    ann.page.locator("#authorize-app").click()
    ann.is_signed_in()

    # The same grant again, redeemed here, shows what xceweb's token could have done.
    again = {key: asked[key][0] for key in ("client_id", "redirect_uri", "scope", "response_type")}
    redirect = ann.context.request.get(f"{gitea_server.url}/login/oauth/authorize", params=again, max_redirects=0)
    grant = {
        "grant_type": "authorization_code",
        "code": parse_qs(urlsplit(redirect.headers["location"]).query)["code"][0],
    }
    grant |= {
        "redirect_uri": served.callback,
        **{key: served.application[key] for key in ("client_id", "client_secret")},
    }
    token = httpx.post(f"{gitea_server.url}/login/oauth/access_token", data=grant, trust_env=False).json()
    bearer = {"Authorization": f"Bearer {token['access_token']}"}
    assert gitea_server.http.get("/user", headers=bearer).json()["login"] == ann.name
    issues = f"/repos/{served.repository.full_name}/issues"
    assert gitea_server.http.post(issues, json={"title": "No"}, headers=bearer).status_code == 403

    # This grant is what release 1.0.0 asked for. Gitea goes on giving tokens of that scope.
    early.page.goto(
        f"{gitea_server.url}/login/oauth/authorize?{urlencode(again | {'scope': 'read:user', 'state': 'x'})}"
    )
    early.authorize()
    early.page.wait_for_url(f"{served.url}/**")
    early.come_from_gitea()
    early.is_refused("revoke xceweb under Settings")


@pytest.mark.parametrize("with_repository", [False])
def test_without_a_repository_a_newcomer_waits_for_an_admin(gitea_server, served, visitor):
    newcomer, admin = visitor(gitea_server.new_user("newcomer")), visitor(served.admin)
    newcomer.come_from_gitea()
    newcomer.is_refused("This account is switched off")
    admin.sign_in_with_password("/accounts/people/")
    row = admin.page.locator("li", has_text=newcomer.name)
    expect(row).to_contain_text("waits for approval")
    row.get_by_label("Active").check()
    admin.page.get_by_label(f"Save {newcomer.name}").click()
    expect(admin.page.get_by_text("Saved the account")).to_be_visible()
    newcomer.come_from_gitea()
    newcomer.is_signed_in()


def test_nobody_but_an_admin_disconnects_someone_else(client_as, account):
    connection = account("editor", "ann").socialaccount_set.create(provider="gitea", uid="7")
    assert client_as("editor", "bob").post(f"/gitea/logins/{connection.pk}/disconnect/").status_code == 404
    connection.refresh_from_db()
