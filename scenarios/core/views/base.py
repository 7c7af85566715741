"""What views have in common."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.cache import patch_vary_headers
from django.utils.datastructures import MultiValueDict
from django.utils.http import content_disposition_header
from django_htmx.middleware import HtmxDetails

from scenarios.core.actor import Actor, Via
from scenarios.core.models.accounts import User

T = TypeVar("T")
PAGE_SIZE = 50


class Request(HttpRequest):
    htmx: HtmxDetails


def user_of(request: HttpRequest) -> User:
    """The signed-in user of a view that admits no one else."""
    assert isinstance(request.user, User)
    return request.user


def actor_of(request: HttpRequest) -> Actor:
    if isinstance(request.user, User):
        return request.user.as_actor(Via.PAGE)
    return Actor("", Via.PAGE)


def render_page(
    request: Request, template: str, context: Mapping[str, Any], *, partial: str = "", status: int = 200
) -> HttpResponse:
    """Render the whole page, or for htmx only its named partial."""
    # A boosted link stands for a whole page, unless it aims at the partial.
    if partial and request.htmx and (not request.htmx.boosted or request.htmx.target == partial):
        template = f"{template}#{partial}"
    response = render(request, template, context, status=status)
    patch_vary_headers(response, ["HX-Request"])
    return response


def form_data(request: HttpRequest) -> "tuple[QueryDict | None, MultiValueDict[str, UploadedFile] | None]":
    """Return a form's first two arguments, which bind it only if the request is a POST."""
    if request.method == "POST":
        return request.POST, request.FILES
    return None, None


def render_form(request: Request, template: str, context: Mapping[str, Any]) -> HttpResponse:
    """Render the page of the context's `form`, with status 400 if that has errors."""
    form = context["form"]
    if form is not None and form.errors:
        return render_page(request, template, context, status=400)
    return render_page(request, template, context)


def paginate(request: HttpRequest, items: "Sequence[T] | QuerySet[Any, T]", size: int = PAGE_SIZE) -> "Page[T]":
    """The page named by `?page=`, or the nearest that exists."""
    return Paginator(items, size).get_page(request.GET.get("page"))


def download(content: str | bytes, name: str, content_type: str) -> HttpResponse:
    safe_name = re.sub(r"[^\w.~-]", "_", name).lstrip(".")
    disposition = content_disposition_header(True, safe_name)
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})
