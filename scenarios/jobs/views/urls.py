from django.urls import path

from scenarios.jobs.views import console, jobs

urlpatterns = [
    path("runners/", jobs.runners, name="runners"),
    path("jobs/new/", jobs.new_job, name="job-new"),
    path("jobs/<int:pk>/", jobs.job_page, name="job"),
    path("jobs/<int:pk>/cancel/", jobs.cancel, name="job-cancel"),
    path("jobs/<int:pk>/type/", console.type_line, name="console-type"),
    path("jobs/<int:pk>/end/", console.end, name="console-end"),
    path("jobs/<int:pk>/again/", console.again, name="console-again"),
    path("jobs/<int:pk>/save/", console.save, name="console-save"),
]
