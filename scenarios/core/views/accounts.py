"""Joining by link, one's own tokens, and an admin's list of people."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm, UsernameField
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from scenarios.core import accounts
from scenarios.core.addresses import absolute_url
from scenarios.core.forms.held import held_for
from scenarios.core.models.accounts import INVITED_ROLES, Role, User
from scenarios.core.views.access import admin_view, member_view, open_view
from scenarios.core.views.base import Request, paginate, render_form, render_page, user_of
from scenarios.core.views.forms.resume import held_form
from scenarios.errors import InputError, RefusedError


class JoinForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": UsernameField}


def _role(request: Request, allowed: list[str]) -> Role:
    text = request.POST.get("role", "")
    if text not in allowed:
        raise InputError(f"choose one of these roles: {', '.join(allowed)}")
    return Role(text)


def _days(request: Request) -> int | None:
    text = request.POST.get("days", "").strip()
    try:
        return int(text) if text else None
    except ValueError:
        raise InputError("give the token's life as a number of days") from None


@open_view
@never_cache
def join(request: Request, secret: str) -> HttpResponse:
    invitation = accounts.find_invitation(secret)
    data = request.POST or None
    form: SetPasswordForm[User] | JoinForm
    if invitation.user:
        form = SetPasswordForm(invitation.user, data)
    else:
        form = JoinForm(data)
    if form.is_valid():
        user = form.save(commit=False)
        accounts.accept_invitation(invitation, user)
        login(request, user)
        messages.success(request, f"You are signed in as {user.username}.")
        return redirect("home")
    return render_form(request, "account/join.html", {"form": form, "invitation": invitation})


@member_view
@never_cache
def account(request: Request) -> HttpResponse:
    user = user_of(request)
    secret = ""
    if request.POST:
        secret = accounts.create_token(user, request.POST.get("name", "").strip() or "unnamed", _days(request))
    context = {"secret": secret, "tokens": user.tokens.order_by("-created"), "held_forms": held_for(user)}
    return render_page(request, "account/account.html", context)


@member_view
@require_POST
def revoke_token(request: Request, pk: int) -> HttpResponse:
    accounts.revoke_token(user_of(request), pk)
    messages.success(request, "The token no longer works.")
    return redirect("account")


def _invite(request: Request) -> str:
    """Make an invitation, and return the secret of its link, which resets someone's password or lets
    someone new join.
    """
    inviter = user_of(request).username
    if "reset" in request.POST:
        user = accounts.find_user(request.POST["reset"])
        return accounts.invite(Role(user.role), inviter, user=user)
    return accounts.invite(_role(request, INVITED_ROLES), inviter)


@admin_view
@never_cache
def people(request: Request) -> HttpResponse:
    link = ""
    if request.method == "POST":
        link = absolute_url(reverse("join", args=[_invite(request)]))
    context = {
        "link": link,
        "page": paginate(request, User.objects.order_by("username").prefetch_related("socialaccount_set"), 100),
        "invitations": accounts.open_invitations().select_related("user").order_by("expires"),
        "roles": Role.values,
        "invited_roles": INVITED_ROLES,
    }
    return render_page(request, "account/people.html", context)


@admin_view
@require_POST
def change_account(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    try:
        role = _role(request, Role.values)
        accounts.change_account(user, role, active="active" in request.POST, shown=request.POST.get("shown"))
        messages.success(request, f"Saved the account of {user.username}.")
    except RefusedError as error:
        messages.error(request, str(error))
    if user == request.user and not user.is_admin:
        return redirect("home")  # They gave up the role that the list of people needs.
    return redirect("people")


@admin_view
@require_POST
def withdraw_invitation(request: Request, pk: int) -> HttpResponse:
    accounts.withdraw_invitation(pk)
    messages.success(request, "The link no longer works.")
    return redirect("people")


urlpatterns = [
    path("", account, name="account"),
    path("join/<str:secret>/", join, name="join"),
    path("tokens/<int:pk>/revoke/", revoke_token, name="token-revoke"),
    path("held/<int:pk>/", held_form, name="held-form"),
    path("people/", people, name="people"),
    path("people/<int:pk>/", change_account, name="person"),
    path("invitations/<int:pk>/withdraw/", withdraw_invitation, name="invitation-withdraw"),
]
