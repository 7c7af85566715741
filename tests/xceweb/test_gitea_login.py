"""Signing in through the real Gitea, in Chromium, to a real `xceweb serve` under a sub-path."""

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
def served(gitea_server, site):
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
    site.serve("--workers", 1, port=port)
    return SimpleNamespace(url=url, callback=callback, application=application, repository=repository, admin=name)


def test_a_newcomer_needs_the_repository_or_approval_and_a_removed_person_stays_out(gitea_server, served, browser):
    url, outsider, leaver = served.url, gitea_server.new_user("outsider"), gitea_server.new_user("leaver")
    served.repository.grant(leaver, "read")

    def come_from_gitea(page, name=None):
        page.goto(f"{url}/accounts/login/?next=/xce/bugs/")
        page.get_by_role("button", name="Sign in with Gitea").click()
        if name:
            sign_in_to_gitea(page, name)
            page.locator("#authorize-app").click()

    def set_active(name, active):
        people.goto(f"{url}/accounts/people/")
        people.locator("li", has_text=name).get_by_label("Active").set_checked(active)
        people.get_by_label(f"Save {name}").click()
        expect(people.get_by_text(f"Saved the account of {name}")).to_be_visible()

    with browser.new_context() as admins, browser.new_context() as outsiders, browser.new_context() as leavers:
        people, page = admins.new_page(), outsiders.new_page()
        people.goto(f"{url}/accounts/login/?next=/xce/accounts/people/")
        people.get_by_label("Username").fill(served.admin)
        people.get_by_label("Password").fill(PASSWORD)
        people.get_by_role("button", name="Sign in", exact=True).click()

        # This grant is what release 1.0.0 asked for. Gitea goes on giving tokens of that scope.
        earlier = {"client_id": served.application["client_id"], "redirect_uri": served.callback}
        earlier |= {"response_type": "code", "scope": "read:user", "state": "earlier"}
        page.goto(f"{gitea_server.url}/login/oauth/authorize?{urlencode(earlier)}")
        sign_in_to_gitea(page, outsider)
        page.locator("#authorize-app").click()
        page.wait_for_url(f"{url}/**")
        come_from_gitea(page)
        expect(page.get_by_role("heading", name="This account is switched off")).to_be_visible()
        assert "/accounts/login/" in page.goto(f"{url}/bugs/").url
        set_active(outsider, True)
        come_from_gitea(page)
        expect(page.locator(".top-account summary")).to_have_text(outsider)

        outsiders.clear_cookies()
        come_from_gitea(page, stranger := gitea_server.new_user("stranger"))
        expect(page.get_by_role("heading", name="This account is switched off")).to_be_visible()
        people.reload()
        expect(people.locator("li", has_text=stranger)).to_contain_text("waits for approval")

        # The leaver's account here was made by invitation, so Gitea's id of them is not known.
        people.get_by_role("button", name="Invite by link").click()
        page = leavers.new_page()
        page.goto(people.locator("[data-copy-text]").text_content())
        page.get_by_label("Username").fill(leaver)
        for box in page.locator("[type=password]").all():
            box.fill(PASSWORD)
        page.get_by_role("button", name="Create account").click()
        expect(page.locator(".top-account summary")).to_have_text(leaver)
        set_active(leaver, False)
        come_from_gitea(page, leaver)
        expect(page.get_by_role("heading", name="This account is switched off")).to_be_visible()
        people.goto(f"{url}/accounts/people/")
        expect(people.locator(".person", has_text=leaver)).to_have_count(1)


def test_a_member_connects_and_a_namesake_gets_only_a_reader_with_a_scope_that_cannot_write(
    gitea_server, served, browser
):
    url, name, callback, application = served.url, served.admin, served.callback, served.application
    repository = served.repository
    repository.grant(name, "write")

    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{url}/accounts/login/?next=/xce/accounts/gitea/login/%3Fprocess=connect")
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in", exact=True).click()
        page.get_by_role("button", name="Continue to Gitea").click()
        sign_in_to_gitea(page, gitea_server.new_user("colleague"))
        page.locator("#authorize-app").click()
        page.wait_for_url(f"{url}/")
        context.clear_cookies(name="xceweb_session")
        page.goto(f"{url}/accounts/login/?next=/xce/bugs/")
        page.get_by_role("button", name="Sign in with Gitea").click()
        expect(page.locator(".top-account summary")).to_have_text(name, timeout=20_000)

    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{url}/accounts/login/?next=/xce/bugs/")
        page.get_by_role("button", name="Sign in with Gitea").click()
        sign_in_to_gitea(page, name)
        page.locator("button[name=granted][value=false]").click()
        expect(page.get_by_text("access was not granted there")).to_be_visible()

        page.goto(f"{url}/accounts/login/?next=/xce/bugs/")
        page.get_by_role("button", name="Sign in with Gitea").click()
        page.locator("#authorize-app").wait_for()
        asked = parse_qs(urlsplit(page.url).query)
        page.locator("#authorize-app").click()
        page.wait_for_url(f"{url}/bugs/")
        expect(page.locator(".top-account summary")).to_have_text(f"{name}-2")
        assert page.goto(f"{url}/bugs/new/").status == 403

        # The same grant again, redeemed here, shows what xceweb's token could have done.
        again = {key: asked[key][0] for key in ("client_id", "redirect_uri", "scope", "response_type")}
        redirect = context.request.get(f"{gitea_server.url}/login/oauth/authorize", params=again, max_redirects=0)
    grant = {
        "grant_type": "authorization_code",
        "code": parse_qs(urlsplit(redirect.headers["location"]).query)["code"][0],
    }
    grant |= {"redirect_uri": callback, **{key: application[key] for key in ("client_id", "client_secret")}}
    token = httpx.post(f"{gitea_server.url}/login/oauth/access_token", data=grant, trust_env=False).json()
    bearer = {"Authorization": f"Bearer {token['access_token']}"}
    assert gitea_server.http.get("/user", headers=bearer).json()["login"] == name
    issues = f"/repos/{repository.full_name}/issues"
    assert gitea_server.http.post(issues, json={"title": "No"}, headers=bearer).status_code == 403


def test_a_known_email_signs_in_and_the_second_account_can_be_given_up(gitea_server, served, browser, site):
    url, name = served.url, served.admin
    served.repository.grant(name, "read")
    site.python(f"from scenarios.core.models.accounts import User; User.objects.update(email='{name}@example.invalid')")

    with browser.new_context() as context:
        page = context.new_page()

        def come_from_gitea():
            context.clear_cookies(name="xceweb_session")
            page.goto(f"{url}/accounts/login/?next=/xce/bugs/")
            page.get_by_role("button", name="Sign in with Gitea").click()

        come_from_gitea()
        sign_in_to_gitea(page, name)
        page.locator("#authorize-app").click()
        expect(page.locator(".top-account summary")).to_have_text(f"{name}-2", timeout=20_000)

        context.clear_cookies(name="xceweb_session")
        page.goto(f"{url}/accounts/login/?next=/xce/accounts/gitea/login/%3Fprocess=connect")
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in", exact=True).click()
        page.get_by_role("button", name="Continue to Gitea").click()
        expect(page.get_by_text("so it is switched off")).to_be_visible(timeout=20_000)
        come_from_gitea()
        expect(page.locator(".top-account summary")).to_have_text(name, timeout=20_000)
