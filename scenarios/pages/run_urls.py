from django.urls import include, path

from scenarios.pages import builds
from scenarios.runs.views import baselines, build_review, drafts, judging, new_bugs, review, signoffs, withdrawals

urlpatterns = [
    path("scenarios/<slug:slug>/verify/", judging.verify, name="verify"),
    path("diagnose/", judging.diagnose_page, name="diagnose"),
    path("captures/new/", drafts.new_scenario, name="capture-new"),
    path("runs/<int:pk>/", review.run_page, name="run"),
    path("runs/<int:pk>/capture.txt", review.capture_file, name="run-capture"),
    path("runs/<int:pk>/junit.xml", review.junit_file, name="run-junit"),
    path("runs/<int:pk>/again/", review.again, name="run-again"),
    path("runs/<int:pk>/withdraw/", withdrawals.withdraw, name="run-withdraw"),
    path("runs/<int:pk>/reinstate/", withdrawals.reinstate, name="run-reinstate"),
    path("runs/<int:pk>/baseline/", baselines.approve, name="run-baseline"),
    path("runs/<int:pk>/bug/", new_bugs.bug_from_run, name="run-bug"),
    path("", include("scenarios.runs.views.steps.urls")),
    path("signoffs/new/", signoffs.visual, name="signoff-new"),
    path("builds/", builds.matrix_page, name="builds"),
    path("builds/<int:pk>/", builds.report, name="build"),
    path("builds/<int:pk>/review/", build_review.build_review, name="build-review"),
]
