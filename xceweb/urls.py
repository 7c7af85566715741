from django.urls import include, path

from scenarios import api
from scenarios.views import home

urlpatterns = [
    path("", home.home, name="home"),
    path("healthz", home.healthz, name="healthz"),
    path("accounts/", include("xceweb.sign_in")),
    path("accounts/", include("scenarios.views.accounts")),
    path("api/v1/", api.urls),
    path("", include("scenarios.views.scenarios.urls")),
    path("", include("scenarios.views.inbox.urls")),
    path("", include("scenarios.views.bugs.urls")),
    path("", include("scenarios.views.guards.urls")),
    path("", include("scenarios.views.verification.urls")),
    path("", include("scenarios.views.gate.urls")),
    path("", include("scenarios.views.gitea.urls")),
]

handler400 = "scenarios.views.errors.bad_request"
handler403 = "scenarios.views.errors.forbidden"
handler404 = "scenarios.views.errors.not_found"
handler500 = "scenarios.views.errors.server_error"
