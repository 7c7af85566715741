from allauth.socialaccount.models import SocialAccount

from scenarios.core.accounts import create_token, invite
from scenarios.core.forms.held import hold
from scenarios.core.models.accounts import ApiToken, Invitation, User
from tests.support.site import PASSWORD
from tests.support.writes import Write, recipe, stores_nothing

stores_nothing("home healthz account_signup account_inactive api-root openapi-json openapi-view")
NEW_PASSWORD = {"password1": "another-long-password", "password2": "another-long-password"}


def admin():
    return User.objects.get(username="admin")


@recipe("account_login")
def sign_in():
    return Write("/accounts/login/", {"login": "admin", "password": PASSWORD}, signed_in=False)


@recipe("account_logout")
def sign_out():
    return Write("/accounts/logout/")


@recipe("account_change_password")
def change_password():
    return Write("/accounts/password/", {"oldpassword": PASSWORD, **NEW_PASSWORD})


@recipe("account_set_password")
def first_password():
    User.objects.update(password="!unusable")
    return Write("/accounts/password/set/", NEW_PASSWORD)


@recipe("join")
def create_account():
    return Write(f"/accounts/join/{invite('editor', 'admin')}/", {"username": "ada", **NEW_PASSWORD}, signed_in=False)


@recipe("join")
def reset_password():
    passwords = {f"new_{name}": text for name, text in NEW_PASSWORD.items()}
    return Write(f"/accounts/join/{invite('admin', 'admin', user=admin())}/", passwords, signed_in=False)


@recipe("account")
def new_token():
    return Write("/accounts/", {"name": "nightly"})


@recipe("token-revoke")
def revoke():
    create_token(admin(), "old")
    return Write(f"/accounts/tokens/{ApiToken.objects.get(name='old').pk}/revoke/")


@recipe("people")
def invitation():
    return Write("/accounts/people/", {"role": "editor"})


@recipe("person")
def switch_off():
    return Write(f"/accounts/people/{User.objects.create_user('ada').pk}/", {"role": "reader"})


@recipe("invitation-withdraw")
def withdraw():
    invite("reader", "admin")
    return Write(f"/accounts/invitations/{Invitation.objects.get().pk}/withdraw/")


@recipe("held-form")
def discard():
    return Write(f"/accounts/held/{hold(admin(), '/bugs/new/', [('title', 'Lost')]).pk}/")


@recipe("gitea-disconnect")
def disconnect():
    connection = SocialAccount.objects.create(user=admin(), provider="gitea", uid="7", extra_data={"login": "ada"})
    return Write(f"/gitea/logins/{connection.pk}/disconnect/")
