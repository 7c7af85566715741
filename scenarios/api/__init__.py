"""The JSON API under /api/v1."""

import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI, Swagger
from ninja.errors import HttpError, ValidationError
from ninja.openapi.schema import OpenAPISchema

from scenarios.bugs.api import attachments, bugs, bulk_edits, saved_searches, similar
from scenarios.core.api import StorableParser, TokenAuth
from scenarios.core.views.access import open_view, reader_view
from scenarios.core.views.errors import status_of
from scenarios.core.views.forms import once
from scenarios.errors import UserError
from scenarios.gate import api as gate
from scenarios.gitea.api import comments, issue_links, issues, proposing
from scenarios.guards.api import guards, unit_tests
from scenarios.inbox import api as inbox
from scenarios.jobs.api import jobs, runners
from scenarios.library.api import cluster_edits, scenario_history, scenario_sync, scenarios
from scenarios.record_sync.api import conflicts, record_sync, records
from scenarios.runs.api import attachments as attachment_copies
from scenarios.runs.api import bisections, builds, run_reviews, runs, signoffs, step_edits, suites

_FAULTS_NAMED = 5
_KEY_PARAMETER = {
    "name": once.HEADER,
    "in": "header",
    "required": False,
    "schema": {"type": "string"},
    "description": "Any text that is new for each write. Sent again within a day, it gets the first answer.",
}


class _API(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        """Add the idempotency key to each write in the schema.

        A middleware honours the key, so no operation declares it.
        """
        schema = super().get_openapi_schema(**options)
        for operations in schema["paths"].values():
            for method, operation in operations.items():
                if method != "get":
                    operation["parameters"] = [*operation["parameters"], _KEY_PARAMETER]
        return schema


class _Docs(Swagger):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        """Draw our own template. Since ninja is no installed app, its page would load Swagger from a CDN."""
        settings = self.settings | {"url": self.get_openapi_url(api, kwargs)}
        return render(request, self.template, {"swagger_settings": json.dumps(settings)})


api = _API(
    title="xceweb",
    version="1",
    description="Send a token as `Authorization: Bearer T`. Make one on your account page.",
    urls_namespace="api",
    auth=TokenAuth(),
    parser=StorableParser(),
    docs=_Docs(settings={"validatorUrl": None, "deepLinking": False}),
    docs_decorator=reader_view,
)
api.add_router("", bugs.router, tags=["bugs"])
api.add_router("", comments.router, tags=["bugs"])
api.add_router("", attachments.router, tags=["bugs"])
api.add_router("", attachment_copies.router, tags=["bugs"])
api.add_router("", similar.router, tags=["bugs"])
api.add_router("", bulk_edits.router, tags=["bugs"])
api.add_router("", saved_searches.router, tags=["bugs"])
api.add_router("", signoffs.router, tags=["bugs"])
api.add_router("", records.router, tags=["records"])
api.add_router("", conflicts.router, tags=["records"])
api.add_router("", record_sync.router, tags=["records"])
api.add_router("", inbox.router, tags=["inbox"])
api.add_router("", issues.router, tags=["gitea"])
api.add_router("", issue_links.router, tags=["gitea"])
api.add_router("", proposing.router, tags=["gitea"])
api.add_router("", scenarios.router, tags=["scenarios"])
api.add_router("", cluster_edits.router, tags=["scenarios"])
api.add_router("", step_edits.router, tags=["scenarios"])
api.add_router("", scenario_history.router, tags=["scenarios"])
api.add_router("", scenario_sync.router, tags=["scenarios"])
api.add_router("", runs.router, tags=["runs"])
api.add_router("", run_reviews.router, tags=["runs"])
api.add_router("", suites.router, tags=["runs"])
api.add_router("", unit_tests.router, tags=["runs"])
api.add_router("", guards.router, tags=["runs"])
api.add_router("", bisections.router, tags=["runs"])
api.add_router("", jobs.router, tags=["jobs"])
api.add_router("", runners.router, tags=["jobs"])
api.add_router("", gate.router, tags=["gate"])
api.add_router("", builds.router, tags=["builds"])  # Last, since /builds/NAME would take any path below it.


@api.exception_handler(UserError)
def user_error(request: HttpRequest, error: UserError) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=status_of(error))


@api.exception_handler(HttpError)
def http_error(request: HttpRequest, error: HttpError) -> HttpResponse:
    # Ninja says only "Cannot parse request body" for whatever the parser raises.
    reason = error.__cause__ if isinstance(error.__cause__, UserError) else error
    return api.create_response(request, {"detail": str(reason)}, status=error.status_code)


@api.exception_handler(ValidationError)
def wrong_shape(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return api.create_response(request, {"detail": error.errors[:_FAULTS_NAMED]}, status=422)


urls = api.urls
for _pattern in urls[0]:
    if _pattern.callback and not hasattr(_pattern.callback, "access"):
        open_view(_pattern.callback)  # TokenAuth guards every operation.
