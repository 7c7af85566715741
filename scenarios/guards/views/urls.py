from django.urls import path

from scenarios.core.views import converters  # noqa: F401 (registers bug_id)
from scenarios.guards.views import claiming, imports, proposals, results

urlpatterns = [
    path("builds/<int:pk>/tests/", results.build_tests, name="build-tests"),
    path("builds/<int:pk>/tests/<int:test>/", results.result_page, name="unit_result"),
    path("builds/<int:pk>/tests/<int:test>/bug/", claiming.open_bug, name="unit-bug"),
    path("builds/<int:pk>/tests/<int:test>/guard/", claiming.guard_a_bug, name="unit-guard"),
    path("builds/tests/upload/", imports.upload, name="tests-upload"),
    path("builds/tests/<int:pk>/withdraw/", imports.withdraw, name="tests-withdraw"),
    path("builds/tests/<int:pk>/reinstate/", imports.reinstate, name="tests-reinstate"),
    path("bugs/-/proposals/", proposals.proposals_page, name="proposals"),
    path("bugs/<bug_id:public_id>/guards/", proposals.accept_for_one, name="bug-guards"),
]
