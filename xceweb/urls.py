from django.urls import include, path

from scenarios import api
from scenarios.pages import home

urlpatterns = [
    path("", home.home, name="home"),
    path("healthz", home.healthz, name="healthz"),
    path("accounts/", include("xceweb.sign_in")),
    path("accounts/", include("scenarios.core.views.accounts")),
    path("api/v1/", api.urls),
    path("", include("scenarios.pages.scenario_urls")),
    path("", include("scenarios.inbox.views.urls")),
    path("", include("scenarios.pages.bug_urls")),
    path("", include("scenarios.guards.views.urls")),
    path("", include("scenarios.pages.run_urls")),
    path("", include("scenarios.gate.views.urls")),
    path("", include("scenarios.gitea.views.urls")),
    path("", include("scenarios.jobs.views.urls")),
]

handler400 = "scenarios.core.views.errors.bad_request"
handler403 = "scenarios.core.views.errors.forbidden"
handler404 = "scenarios.core.views.errors.not_found"
handler500 = "scenarios.core.views.errors.server_error"
