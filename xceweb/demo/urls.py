"""The link that signs the demo's visitor in."""

from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.crypto import constant_time_compare, salted_hmac

from scenarios.core.models.accounts import User
from scenarios.core.views.access import open_view
from xceweb import urls

USERNAME = "demo"
_FIRST_BUG = "example-2"


def sign_in_key() -> str:
    return salted_hmac("demo", "", algorithm="sha256").hexdigest()[:32]


@open_view
def sign_in(request: HttpRequest) -> HttpResponse:
    if not constant_time_compare(request.GET.get("key", ""), sign_in_key()):
        raise Http404
    login(request, User.objects.get(username=USERNAME))
    return redirect("bug", _FIRST_BUG)


urlpatterns = [path("demo/", sign_in), *urls.urlpatterns]
handler400, handler403, handler404, handler500 = urls.handler400, urls.handler403, urls.handler404, urls.handler500
