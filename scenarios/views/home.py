"""The home page and the health check."""

from django.db import DatabaseError
from django.http import HttpResponse

from scenarios.models import Scenario
from scenarios.views.access import open_view, reader_view
from scenarios.views.base import Request, render_page


@reader_view
def home(request: Request) -> HttpResponse:
    return render_page(request, "base.html", {})


@open_view
def healthz(request: Request) -> HttpResponse:
    try:
        Scenario.objects.exists()
    except DatabaseError:
        return HttpResponse("the database does not answer\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")
