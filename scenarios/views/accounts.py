"""Joining by link, one's own tokens, and an admin's list of people."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm, UsernameField
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from scenarios.errors import InputError, RefusedError
from scenarios.models import Role, User
from scenarios.services import accounts
from scenarios.services.addresses import absolute_url
from scenarios.services.forms.held import held_for
from scenarios.views.access import admin_view, member_view, open_view
from scenarios.views.base import Request, paginate, render_page, user_of
from scenarios.views.forms.resume import held_form


class JoinForm(UserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        field_classes = {"username": UsernameField}


def _role(request: Request) -> Role:
    if (text := request.POST.get("role", "")) not in Role.values:
        raise InputError("choose reader, editor or admin")
    return Role(text)


@open_view
@never_cache
def join(request: Request, secret: str) -> HttpResponse:
    invitation = accounts.find_invitation(secret)
    data = request.POST or None
    form = SetPasswordForm(invitation.user, data) if invitation.user else JoinForm(data)
    if form.is_valid():
        user = form.save(commit=False)
        accounts.accept_invitation(invitation, user)
        login(request, user)
        messages.success(request, f"You are signed in as {user.username}.")
        return redirect("home")
    context = {"form": form, "invitation": invitation}
    return render_page(request, "account/join.html", context, status=400 if form.errors else 200)


@member_view
@never_cache
def account(request: Request) -> HttpResponse:
    user = user_of(request)
    secret = accounts.create_token(user, request.POST.get("name", "").strip() or "unnamed") if request.POST else ""
    context = {"secret": secret, "tokens": user.tokens.order_by("-created"), "held_forms": held_for(user)}
    return render_page(request, "account/account.html", context)


@member_view
@require_POST
def revoke_token(request: Request, pk: int) -> HttpResponse:
    accounts.revoke_token(user_of(request), pk)
    messages.success(request, "The token no longer works.")
    return redirect("account")


@admin_view
@never_cache
def people(request: Request) -> HttpResponse:
    link = ""
    if request.method == "POST":
        user = accounts.find_user(request.POST["reset"]) if "reset" in request.POST else None
        secret = accounts.invite(Role(user.role) if user else _role(request), user_of(request).username, user=user)
        link = absolute_url(reverse("join", args=[secret]))
    context = {
        "link": link,
        "page": paginate(request, User.objects.order_by("username"), 100),
        "invitations": accounts.open_invitations().select_related("user").order_by("expires"),
        "roles": Role.values,
    }
    return render_page(request, "account/people.html", context)


@admin_view
@require_POST
def change_account(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    try:
        accounts.change_account(user, _role(request), active="active" in request.POST, shown=request.POST.get("shown"))
        messages.success(request, f"Saved the account of {user.username}.")
    except RefusedError as error:
        messages.error(request, str(error))
    return redirect("people" if user != request.user or user.is_admin else "home")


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
