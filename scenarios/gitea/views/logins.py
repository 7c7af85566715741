"""Disconnecting a Gitea login from an account."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from scenarios.core.views.access import member_view
from scenarios.core.views.base import Request, user_of
from scenarios.errors import RefusedError
from scenarios.gitea.issues import connecting


@member_view
@require_POST
def disconnect(request: Request, pk: int) -> HttpResponse:
    user = user_of(request)
    connection = connecting.get_connection(pk, user)
    try:
        messages.success(request, connecting.disconnect(connection, user))
    except RefusedError as error:
        messages.error(request, str(error))
    return redirect("account" if connection.user == user else "people")
