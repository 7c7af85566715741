"""Signing in through the real Gitea, in Chromium, to a real `xceweb serve` under a sub-path."""

from urllib.parse import parse_qs, urlsplit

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


def test_a_member_connects_and_a_namesake_gets_only_a_reader_with_a_scope_that_cannot_write(
    gitea_server, site, browser
):
    port, name = free_port(), gitea_server.new_user("newcomer")
    url = f"http://127.0.0.1:{port}/xce"
    callback = f"{url}/accounts/gitea/login/callback/"
    application = gitea_server.api(
        "POST",
        "/user/applications/oauth2",
        json={"name": "xceweb", "redirect_uris": [callback], "confidential_client": True},
    )
    site.env |= {
        "XCEWEB_BASE_URL": url,
        "XCEWEB_GITEA_URL": gitea_server.url,
        "XCEWEB_GITEA_CLIENT_ID": application["client_id"],
        "XCEWEB_GITEA_CLIENT_SECRET": application["client_secret"],
    }
    site.account(name, role="admin", password=PASSWORD)
    site.serve("--workers", 1, port=port)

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
    repository = gitea_server.new_repository()
    repository.grant(name, "write")
    assert gitea_server.http.get("/user", headers=bearer).json()["login"] == name
    issues = f"/repos/{repository.full_name}/issues"
    assert gitea_server.http.post(issues, json={"title": "No"}, headers=bearer).status_code == 403
