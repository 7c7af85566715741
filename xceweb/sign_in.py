"""Local accounts through django-allauth: sign-in with throttling, and no open sign-up."""

from allauth.account import views
from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.db.transaction import non_atomic_requests
from django.http import HttpRequest
from django.urls import path

from scenarios.core.accounts import withdraw_reset_links
from scenarios.core.models.accounts import User
from scenarios.core.views.access import member_view, open_view


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def set_password(self, user: User, password: str) -> None:
        super().set_password(user, password)
        withdraw_reset_links(user)


# Those that count an attempt and then hash a password must not hold the write lock meanwhile.
urlpatterns = [
    path("login/", open_view(non_atomic_requests(views.login)), name="account_login"),
    path("logout/", open_view(views.logout), name="account_logout"),
    path("signup/", open_view(views.signup), name="account_signup"),
    path("inactive/", open_view(views.account_inactive), name="account_inactive"),
    path("password/", member_view(non_atomic_requests(views.password_change)), name="account_change_password"),
    path("password/set/", member_view(non_atomic_requests(views.password_set)), name="account_set_password"),
]

if settings.SOCIALACCOUNT_PROVIDERS:
    from allauth.socialaccount.providers.gitea import views as gitea

    urlpatterns += [
        path("gitea/login/", open_view(gitea.oauth2_login), name="gitea_login"),
        path("gitea/login/callback/", open_view(gitea.oauth2_callback), name="gitea_callback"),
    ]
